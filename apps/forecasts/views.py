from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.forecasts import figures
from apps.forecasts.current import SensorForecast, SiteForecasts, site_forecasts
from apps.forecasts.models import TASK
from apps.forecasts.policy import change_policy, policy_of
from apps.jobs.models import UNFINISHED
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from apps.training.catalogue import find_task
from apps.training.models import ModelVersion, Run
from apps.training.runs import start_run
from apps.training.versions import active_version
from minesafety.refusal import Refusal


@site_page()
def now(request: SiteRequest, site: Site) -> HttpResponse:
    forecasts = site_forecasts(site)
    run = Run.objects.filter(site=site, task=TASK).select_related("job").first()
    context = {
        "forecasts": forecasts,
        "version": forecasts.version,
        "chosen": _chosen(forecasts, request.GET.get("sensor")),
        "page": _page(request, forecasts.sensors),
        "run": run if run and (not run.job.is_finished or (run.job.error and not run.best_version)) else None,
        "models": find_task(TASK).models,
        "has_methane": site.sensors.filter(kind="methane", last_time__isnull=False).exists(),
    }
    return render(request, "forecasts/now.html", context)


@site_page()
def chart(request: SiteRequest, site: Site) -> JsonResponse:
    if (row := _chosen(site_forecasts(site), request.GET.get("sensor"))) is None:
        raise Refusal("There is no forecast to draw.")
    return JsonResponse(figures.forecast_figure(row))


@site_page()
@require_POST
def train(request: SiteRequest, site: Site) -> HttpResponse:
    if Run.objects.filter(site=site, task=TASK, tuner="", job__state__in=UNFINISHED).exists():
        raise Refusal("A forecast is already being trained.")
    start_run(site, TASK, request.user, model=request.POST.get("model"), activate=True)
    return redirect("forecasts", site.slug)


@site_page()
def accuracy(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        days, on_drift = request.POST.get("retrain_days") or None, "retrain_on_drift" in request.POST
        change_policy(site, request.user, retrain_days=days, retrain_on_drift=on_drift)
        messages.success(request, "The retraining schedule is saved.")
        return redirect("forecast-accuracy", site.slug)
    forecasts = site_forecasts(site)
    tested = forecasts.version.details.get("sensors", {}) if forecasts.version else {}
    rows = [(row, tested.get(row.sensor.tag)) for row in sorted(forecasts.sensors, key=lambda row: row.sensor.tag)]
    chosen = _chosen(forecasts, request.GET.get("sensor"))
    context = {
        "forecasts": forecasts,
        "version": forecasts.version,
        "page": _page(request, rows),
        "chosen": chosen,
        "inputs": tested.get(chosen.sensor.tag) if chosen else None,
        "policy": policy_of(site),
    }
    return render(request, "forecasts/accuracy.html", context)


@site_page()
def heat_map(request: SiteRequest, site: Site, pk: int) -> JsonResponse:
    tested = get_object_or_404(ModelVersion, site=site, task=TASK, pk=pk).details.get("sensors", {})
    if (details := tested.get(request.GET.get("sensor") or next(iter(tested), None))) is None:
        raise Http404
    return JsonResponse(figures.heat_map(details))


@site_page()
def alerts(request: SiteRequest, site: Site) -> HttpResponse:
    page = _page(request, site.predicted_alerts.select_related("sensor"))
    context = {"page": page, "policy": policy_of(site), "version": active_version(site, TASK)}
    return render(request, "forecasts/alerts.html", context)


def _chosen(forecasts: SiteForecasts, tag: str | None) -> SensorForecast | None:
    """The sensor asked for, or else the likeliest to reach a limit."""
    if tag and all(row.sensor.tag != tag for row in forecasts.sensors):
        raise Refusal(f"There is no forecast for a sensor with the tag “{tag[:60]}”.")
    return next((row for row in forecasts.sensors if not tag or row.sensor.tag == tag), None)


def _page(request: SiteRequest, rows: Any) -> Page:
    return Paginator(rows, 25).get_page(request.GET.get("page"))
