from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Max, Min
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.alarms.models import Alert
from apps.heating import diagrams, samples, series, status, trend_chart
from apps.heating.export import heating_csv
from apps.heating.forms import FileForm, PointForm, SampleForm
from apps.heating.gases import LABELS, UNITS
from apps.heating.indices import INDICES
from apps.heating.models import SamplingPoint
from apps.heating.points import save_point
from apps.heating.uploads import upload_samples
from apps.heating.watch import alerts_of
from apps.sensors import charts
from apps.sensors.readings import now_ms, to_ms
from apps.sensors.selection import period
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.epoch import DAY
from minesafety.forms import refusals_on
from minesafety.tables import csv_download

SPANS = {"Day": 1, "Week": 7, "Month": 31, "Year": 366}  # days


@site_page()
def overview(request: SiteRequest, site: Site) -> HttpResponse:
    form = FileForm(request.POST or None, request.FILES or None, label_suffix="")
    if form.is_valid():
        with refusals_on(form):
            messages.success(request, str(upload_samples(site, request.user, **form.cleaned_data)))
            return redirect("heating", site.slug)
    page = Paginator(series.points_of(site), 40).get_page(request.GET.get("page"))
    alerts = Alert.objects.filter(site=site, kind="heating", cleared_time=None).select_related("site")
    context = {"page": page, "latest": status.latest(list(page)).items(), "indices": INDICES.values(), "form": form}
    return render(request, "heating/overview.html", context | {"alerts": alerts[:50]})


@site_page(write=Role.OPERATOR)
def point(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = _point(site, pk)
    form = SampleForm(request.POST or None, {"time": f"{timezone.localtime():%Y-%m-%dT%H:%M}"})
    if form.is_valid():
        with refusals_on(form):
            given, time = form.cleaned_data, to_ms(site.parse_time(form.cleaned_data["time"]))
            messages.success(request, str(samples.add_sample(shown, request.user, time, given, given["note"])))
            return redirect(shown)
    page = Paginator(shown.samples.all(), 15).get_page(request.GET.get("page"))
    end = _usual_period(shown)[1]
    context = {
        "point": shown,
        "latest": status.latest([shown])[shown],
        "alerts": alerts_of(shown).filter(cleared_time=None).select_related("site"),
        "ranges": {label: charts.times([end - days * DAY, end], site.zone) for label, days in SPANS.items()},
        "page": page,
        "samples": list(zip(page, status.of_samples(shown, page), strict=True)),
        "gases": [(LABELS[name], unit) for name, unit in UNITS.items()],
        "form": form,
    }
    return render(request, "heating/point.html", context)


@site_page()
def settings(request: SiteRequest, site: Site, pk: int | None = None) -> HttpResponse:
    shown = _point(site, pk) if pk is not None else SamplingPoint(site=site)
    form = PointForm(request.POST or None, shown)
    if form.is_valid():
        with refusals_on(form):
            return redirect(save_point(site, pk, request.user, **form.changes()))
    changes = shown.changes.all()[:30] if pk else []
    return render(request, "heating/settings.html", {"point": shown, "form": form, "changes": changes})


@site_page()
def chart(request: SiteRequest, site: Site, pk: int) -> JsonResponse:
    shown = _point(site, pk)
    if draw := {"coward": diagrams.coward, "ellicott": diagrams.ellicott}.get(request.GET.get("of", "")):
        return JsonResponse(draw(shown))
    start, end = period(site, request.GET, *_usual_period(shown))
    return JsonResponse(trend_chart.figure(shown, start, max(end, start + 1000)))


@site_page()
def download(request: SiteRequest, site: Site, pk: int) -> HttpResponseBase:
    return csv_download(heating_csv([_point(site, pk)], *period(site, request.GET)), site.file_name("heating.csv"))


@site_page()
@require_POST
def withdraw(request: SiteRequest, site: Site, pk: int, sample: int) -> HttpResponse:
    found = get_object_or_404(_point(site, pk).samples, pk=sample)
    count = samples.withdraw(found, request.user, request.POST.get("why", ""), "whole_file" in request.POST)
    messages.success(request, f"Samples withdrawn: {count:,}.")
    return redirect(found.point)


def _point(site: Site, pk: int) -> SamplingPoint:
    return get_object_or_404(series.points_of(site), pk=pk)


def _usual_period(shown: SamplingPoint) -> tuple[int, int]:
    """Up to the newest analysis: a week of sensors' readings, or up to a quarter of a year of samples."""
    extent = series.standing_samples(shown).aggregate(first=Min("time"), last=Max("time"))
    end = max(extent["last"] or 0, series.newest_reading(shown) or 0) or now_ms()
    span = 7 * DAY if shown.sensors else min(max(end - (extent["first"] or end), DAY), 92 * DAY)
    return end - span - span // 100, end + span // 100
