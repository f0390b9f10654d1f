from collections.abc import Sequence
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, render

from apps.sensors import charts
from apps.sensors.export import readings_csv
from apps.sensors.history import history_of
from apps.sensors.models import Placement, Sensor
from apps.sensors.readings import EARLIEST, now_ms
from apps.sensors.selection import chosen_sensors, matching, period
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from minesafety.epoch import HOUR
from minesafety.refusal import Refusal
from minesafety.tables import csv_download

MOST_PANELS, USUAL_PANELS = 32, 6
SPANS = {"Last hour": 1, "8 hours": 8, "Day": 24, "Week": 168, "Month": 744}  # hours


@site_page()
def sensors(request: SiteRequest, site: Site) -> HttpResponse:
    words = request.GET.get("q", "").strip()
    rows = matching(site.sensors.all(), words)
    airway = Placement.objects.filter(sensor=OuterRef("pk")).values("airway")[:1]
    page = Paginator(rows.annotate(airway=Subquery(airway)).order_by("is_retired", "tag"), 100).get_page(
        request.GET.get("page")
    )
    return render(request, "sensors/sensors.html", {"page": page, "words": words})


@site_page()
def sensor(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.sensors, pk=pk)
    context = {"sensor": shown, "history": history_of(shown), "is_calibrating": shown.is_calibrating(now_ms())}
    return render(request, "sensors/sensor.html", context | _curves(site, [shown]))


@site_page()
def explorer(request: SiteRequest, site: Site) -> HttpResponse:
    choices = list(site.sensors.exclude(last_time=None))
    usual = sorted(choices, key=lambda sensor: sensor.kind != "methane")[:USUAL_PANELS]
    shown = chosen_sensors(site, request.GET.getlist("sensor")) if request.GET.get("sensor") else usual
    return render(request, "sensors/explorer.html", {"choices": choices, "shown": shown, **_curves(site, shown)})


@site_page()
def chart(request: SiteRequest, site: Site) -> JsonResponse:
    shown = chosen_sensors(site, request.GET.getlist("sensor"))
    if not 0 < len(shown) <= MOST_PANELS:
        raise Refusal(f"Choose from 1 to {MOST_PANELS} sensors.")
    since, _ = period(site, request.GET)
    start, end = period(site, request.GET, *_extent(shown, since))
    height = max(charts.PANEL_HEIGHT, 360 // len(shown))
    return JsonResponse(charts.readings_figure(shown, start, max(end, start + 1000), height))


@site_page()
def download(request: SiteRequest, site: Site) -> HttpResponseBase:
    lines = readings_csv(site, chosen_sensors(site, request.GET.getlist("sensor")), *period(site, request.GET))
    return csv_download(lines, site.file_name("readings.csv"))


def _extent(shown: Sequence[Sensor], since: int) -> tuple[int, int]:
    """From the first reading to the last. A period with no end runs to now where a feed's silence would be a gap."""
    ends = [time for sensor in shown for time in (sensor.first_time, sensor.last_time) if time is not None]
    ends += [now_ms()] * (since > EARLIEST and _is_fed(shown))
    first, last = (min(ends), max(ends)) if ends else (now_ms(),) * 2
    margin = max((last - max(first, since)) // 200_000 * 1000, 30_000)
    return first - margin, last + margin


def _curves(site: Site, shown: Sequence[Sensor]) -> dict[str, object]:
    """For `sensors/curves.html`. The spans count back from the newest reading, and have no end, so new ones show."""
    last = max((sensor.last_time or 0 for sensor in shown), default=0) + 1000
    zone, tags = site.zone, [("sensor", sensor.tag) for sensor in shown]
    starts = dict(zip(SPANS, charts.times([last - hours * HOUR for hours in SPANS.values()], zone), strict=True))
    return {"sensor_query": urlencode(tags), "starts": starts, "is_fed": _is_fed(shown)}


def _is_fed(shown: Sequence[Sensor]) -> bool:
    return any(sensor.fed_by is not None and not sensor.is_retired for sensor in shown)
