from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.alarms import board
from apps.alarms.answers import acknowledge, acknowledge_many
from apps.alarms.models import Alarm, Entry, Level, ResponsePolicy
from apps.alarms.plans import attach_plans
from apps.alarms.register import alarms_csv, chosen_alarms
from apps.alarms.shelving import shelve, take_out_of_service, unshelve
from apps.sensors import charts
from apps.sensors.readings import now_ms
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.epoch import HOUR
from minesafety.refusal import Refusal
from minesafety.tables import csv_download

AROUND = HOUR  # of curve either side of an alarm
PER_PAGE, USUAL_SHELF_MINUTES, EVENTS_SHOWN = 50, 60, 200


@site_page()
def register(request: SiteRequest, site: Site) -> HttpResponse:
    """The register of exceedances. Until it is filtered, what is standing now lies above it."""
    alarms = chosen_alarms(site, request.GET).prefetch_related("sensor", "acknowledged_by")
    context = {
        "page": Paginator(alarms, PER_PAGE).get_page(request.GET.get("page")),
        "tags": site.sensors.values_list("tag", flat=True),
        "levels": Level.choices,
    }
    return render(request, "alarms/register.html", context | ({} if request.GET else _board(site)))


@site_page()
def standing(request: SiteRequest, site: Site) -> HttpResponse:
    return render(request, "alarms/board.html", _board(site))


@site_page()
def download(request: SiteRequest, site: Site) -> HttpResponseBase:
    return csv_download(alarms_csv(site, chosen_alarms(site, request.GET)), site.file_name("alarms.csv"))


@site_page(write=Role.OPERATOR)
def answer_many(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        refs, cause, action = request.POST.getlist("ref"), request.POST.get("cause", ""), request.POST.get("action", "")
        for refusal in acknowledge_many(site, refs, request.user, cause, action):
            messages.error(request, refusal)
    return redirect("handover" if request.POST.get("back") == "handover" else "alarms", site.slug)


@site_page(write=Role.OPERATOR)
def alarm(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(Alarm.objects.published(), site=site, pk=pk)
    is_superseded = bool(shown.superseded_by and shown.superseded_by.published_at)
    return _entry_page(request, site, shown, shown.end_time, is_superseded=is_superseded)


@site_page(write=Role.OPERATOR)
def alert(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.alerts, pk=pk)
    return _entry_page(request, site, shown, shown.cleared_time or max(now_ms(), shown.start_time))


def _board(site: Site) -> dict[str, Any]:
    entries = board.standing(site, PER_PAGE)
    attach_plans(site, entries)
    is_unfed = not entries and not site.sources.filter(is_live=True).exists()
    return {"entries": entries, "counts": board.counts(site), "is_unfed": is_unfed}


def _entry_page(request: SiteRequest, site: Site, entry: Entry, last: int, **context: Any) -> HttpResponse:
    if request.method == "POST":
        try:
            _respond(request, entry)
            return redirect(entry)
        except Refusal as refusal:  # shown in place, so that what was typed is kept
            messages.error(request, str(refusal))
    attach_plans(site, [entry])
    until = min(last + AROUND, max(last, now_ms()) + AROUND // 20)
    start, end = charts.times([entry.start_time - AROUND, until], site.zone)
    longest = ResponsePolicy.of(site.pk).longest_shelf_minutes
    context |= {
        "alarm": entry,
        "is_live": entry.is_open and not entry.is_historical and not context.get("is_superseded"),
        "start": start,
        "period": urlencode({"from": start, "to": end}),
        "events": list(entry.events.select_related("user").order_by("-pk")[:EVENTS_SHOWN])[::-1],
        "longest_shelf": longest,
        "usual_shelf": min(longest, USUAL_SHELF_MINUTES),
    }
    return render(request, f"alarms/{entry.noun}.html", context, status=400 if request.method == "POST" else 200)


def _respond(request: SiteRequest, entry: Entry) -> None:
    given = request.POST
    if "shelve" in given:
        minutes = given.get("minutes", "")[:9]
        shelve(entry, request.user, int(minutes) if minutes.isdecimal() else 0, given.get("reason", ""))
    elif "out_of_service" in given:
        take_out_of_service(entry, request.user, given.get("reason", ""))
    elif "unshelve" in given:
        unshelve(entry, request.user)
    else:
        acknowledge(entry, request.user, given.get("cause", ""), given.get("action", ""), given.get("level", ""))
