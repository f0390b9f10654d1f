from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from apps.training import catalogue, comparison, exchange, figures, files, reviews, runs, versions
from apps.training.forms import ImportForm, RunForm
from apps.training.models import Activation, ModelVersion, Run, Trial
from apps.training.trials import best_trial, gain_over_defaults, seconds_spent, time_left, trials_of
from minesafety.forms import refusals_on
from minesafety.refusal import Refusal


@site_page()
def studio(request: SiteRequest, site: Site) -> HttpResponse:
    task = catalogue.find_task(request.GET.get("task") or next(iter(catalogue.tasks())))
    model = catalogue.find_model(task, request.POST.get("model") or request.GET.get("model"))
    form = RunForm(request.POST or None, site, task, model)
    form.initial["dataset"] = request.GET.get("dataset")
    if request.headers.get("HX-Request"):
        return render(request, "training/ranges.html", {"form": form})
    if form.is_valid():
        with refusals_on(form):
            return redirect(runs.start_run(site, task.name, request.user, **form.run_arguments()))
    listed = versions.listed_versions(site).filter(task=task.name).defer("details")
    data = site.sensors.exclude(last_time=None) if task.trains_on == "site" else site.datasets.filter(task=task.name)
    context = {
        "tasks": catalogue.tasks().values(),
        "task": task,
        "has_data": data.exists(),
        "form": form,
        "import_form": ImportForm(auto_id="import_%s"),
        "page": Paginator(listed, 20).get_page(request.GET.get("page")),
        "runs": Run.objects.filter(site=site, task=task.name).select_related("site", "job", "dataset")[:8],
        "activations": Activation.objects.filter(site=site, task=task.name)[:20],
    }
    return render(request, "training/studio.html", context)


@site_page()
def run(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(Run, site=site, pk=pk)
    is_poll = bool(request.headers.get("HX-Request"))
    if is_poll and shown.job.is_finished:
        return HttpResponseClientRefresh()
    template = "training/run_live.html" if is_poll else "training/run.html"
    return render(request, template, _run_context(shown, request.GET.get("page")))


def _run_context(shown: Run, page: str | None) -> dict[str, Any]:
    trials, settings = trials_of(shown), shown.model_entry.settings
    best, rows = best_trial(trials), Paginator(trials[::-1], 15).get_page(page)
    return {
        "run": shown,
        "job": shown.job,
        "version": shown.best_version if shown.job.is_finished else None,
        "page": rows,
        "rows": [(trial, [trial.params.get(setting.name) for setting in settings]) for trial in rows],
        "best": best,
        "gain": gain_over_defaults(trials),
        "spent": seconds_spent(trials),
        "left": time_left(shown, trials),
    }


@site_page()
def run_chart(request: SiteRequest, site: Site, pk: int) -> JsonResponse:
    shown = get_object_or_404(Run, site=site, pk=pk)
    of_whole_run = {"convergence": figures.convergence, "sensitivity": figures.sensitivity_bars}
    if draw := of_whole_run.get(request.GET.get("of", "")):
        return JsonResponse(draw(shown))
    return JsonResponse(figures.loss_curve(_trial_to_draw(shown, request.GET.get("trial", ""))))


def _trial_to_draw(shown: Run, number: str) -> Trial | None:
    """The one asked for; otherwise the latest while the run goes on, and then the best."""
    if number.isascii() and number.isdecimal():
        return get_object_or_404(shown.trials, number=int(number[:9]))
    latest = shown.trials.exclude(curve=[]).last() or shown.trials.last()
    return (best_trial(trials_of(shown)) if shown.job.is_finished else None) or latest


@site_page()
@require_POST
def cancel(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    runs.cancel_run(shown := get_object_or_404(Run, site=site, pk=pk))
    return redirect(shown)


@site_page()
@require_POST
def resume(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    runs.resume_run(shown := get_object_or_404(Run, site=site, pk=pk))
    return redirect(shown)


def _version(site: Site, pk: int) -> ModelVersion:
    return get_object_or_404(versions.listed_versions(site), pk=pk)


def _side_by_side(shown: list[ModelVersion]) -> dict[str, Any]:
    return {"versions": shown, "scores": comparison.score_rows(shown), "settings": comparison.setting_rows(shown)}


@site_page()
def version(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = _version(site, pk)
    return render(request, "training/version.html", {"version": shown, **_side_by_side([shown])})


@site_page()
def compare(request: SiteRequest, site: Site) -> HttpResponse:
    numbers = request.GET.getlist("version")
    if len(numbers) > comparison.MOST_COMPARED:
        raise Refusal(f"Compare at most {comparison.MOST_COMPARED} versions at a time.")
    if not all(number.isascii() and number.isdecimal() and len(number) < 18 for number in numbers):
        raise Http404
    shown = [_version(site, int(number)) for number in dict.fromkeys(numbers)]
    context = {"same_data": comparison.on_same_data(shown), **_side_by_side(shown)}
    return render(request, "training/compare.html", context)


@site_page()
@require_POST
def activate(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    versions.activate(shown := _version(site, pk), request.user)
    messages.success(request, f"The active model is now {shown}.")
    return redirect(shown)


@site_page()
@require_POST
def undo(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    restored = versions.undo_activation(shown := _version(site, pk), request.user)
    messages.success(request, f"The active model is {restored} again." if restored else "No model is active now.")
    return redirect(restored or shown)


@site_page()
@require_POST
def review(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    reviews.keep_after_review(shown := _version(site, pk), request.user, request.POST.get("note", ""))
    return redirect(shown)


@site_page(read=Role.ENGINEER)
def export(request: SiteRequest, site: Site, pk: int) -> FileResponse:
    return files.download(_version(site, pk))


@site_page()
@require_POST
def import_(request: SiteRequest, site: Site) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES)
    if not form.is_valid():
        raise Refusal("Choose a file that was exported from minesafety, and a data set name of 100 letters at most.")
    given = form.cleaned_data
    imported = exchange.import_version(site, given["file"], request.user, given["dataset"])
    messages.success(request, f"Imported {imported}. It is not in use until you activate it.")
    return redirect(imported)
