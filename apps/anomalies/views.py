from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.alarms.models import Alarm
from apps.anomalies import label_files
from apps.anomalies.causes import add_class
from apps.anomalies.forms import AlarmForm, ClassForm, CurvesForm, LabelsForm, ThresholdForm
from apps.anomalies.labelling import set_context
from apps.anomalies.marking import episode_for
from apps.anomalies.models import Episode
from apps.anomalies.sets import OWN_EPISODES, TASK, chosen_episodes, own_set, sets_of
from apps.anomalies.thresholds import set_threshold, settings_of, threshold_of, watched_sensors
from apps.anomalies.uploads import upload_curves, upload_labels
from apps.sensors.selection import matching
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from apps.training.runs import start_run
from apps.training.versions import active_version
from minesafety.refusal import Refusal


def _valid(form: forms.BaseForm) -> dict[str, Any]:
    for field, errors in form.errors.items():
        raise Refusal(f"{form[field].label}: {errors[0]}")
    return form.cleaned_data


@site_page()
def start(request: SiteRequest, site: Site) -> HttpResponse:
    """The site's own episodes or, where it has no methane sensors, the first set that it has."""
    sets = sets_of(site)
    first = sets.filter(name=OWN_EPISODES).first() if watched_sensors(site).exists() else sets.first()
    return redirect("labelling", site.slug, (first or own_set(site)).pk)


@site_page()
@require_POST
def label_alarm(request: SiteRequest, site: Site) -> HttpResponse:
    alarm = _valid(AlarmForm(request.POST))["alarm"]
    return redirect(episode_for(get_object_or_404(Alarm.objects.filter(site=site).current(), pk=alarm)))


@site_page()
def episodes(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    context, state = set_context(site, dataset), request.GET.get("state", "")
    page = Paginator(chosen_episodes(context["dataset"], state), 50).get_page(request.GET.get("page"))
    return render(request, "anomalies/episodes.html", context | {"page": page, "state": state})


@site_page()
def results(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    context = set_context(site, dataset)
    if request.method == "POST":
        return redirect(start_run(site, TASK, request.user, dataset=context["dataset"]))
    counts = Episode.objects.filter(dataset=dataset).labelled().values_list("label").annotate(count=Count("pk"))
    version = active_version(site, TASK, context["dataset"])
    return render(
        request, "anomalies/results.html", context | {"version": version, "counts": counts.order_by("-count")}
    )


@site_page()
def files(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    context = set_context(site, dataset)
    if request.method == "POST":
        found = context["dataset"]
        if "dataset" in request.POST:
            found, outcome = upload_curves(site, request.user, **_valid(CurvesForm(request.POST, request.FILES)))
        else:
            outcome = upload_labels(found, request.user, **_valid(LabelsForm(request.POST, request.FILES)))
        messages.success(request, str(outcome))
        return redirect("episodes", site.slug, found.pk)
    curves_form = CurvesForm(initial={"dataset": "" if context["is_own"] else context["dataset"].name})
    context |= {"curves_form": curves_form, "labels_form": LabelsForm(auto_id="labels_%s")}
    return render(request, "anomalies/files.html", context)


@site_page()
def download(request: SiteRequest, site: Site, dataset: int, kind: str) -> HttpResponseBase:
    return label_files.download(get_object_or_404(sets_of(site), pk=dataset), kind)


@site_page()
@require_POST
def new_class(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    add_class(get_object_or_404(sets_of(site), pk=dataset), **_valid(ClassForm(request.POST)))
    return redirect("labelling", site.slug, dataset)


@site_page()
def thresholds(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    context = set_context(site, dataset)
    if request.method == "POST":
        asked = _valid(ThresholdForm(request.POST))
        sensor = get_object_or_404(watched_sensors(site), pk=asked["sensor"])
        set_threshold(sensor, asked["own"], request.user)
        messages.success(
            request, f"Episodes of {sensor.tag} are being cut again at {threshold_of(sensor):g} {sensor.unit}."
        )
        return redirect(request.get_full_path())
    words = request.GET.get("q", "")
    page = Paginator(matching(watched_sensors(site), words), 50).get_page(request.GET.get("page"))
    rows = [(sensor, settings_of(sensor), threshold_of(sensor)) for sensor in page]
    return render(request, "anomalies/thresholds.html", context | {"rows": rows, "page": page, "words": words})
