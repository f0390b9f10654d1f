from collections.abc import Callable
from functools import partial

import numpy as np
from django.contrib import messages
from django.db.models import Max
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.feeds import connections, health, replays
from apps.feeds.forms import FeedForm, ReplayForm
from apps.feeds.heartbeats import parts
from apps.feeds.models import Feed
from apps.sensors.clock import wall_clock
from apps.sensors.kinds import UNKNOWN
from apps.sensors.readings import now_ms
from apps.sensors.selection import period
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.epoch import DAY, HOUR, MINUTE
from minesafety.forms import refusals_on

MOST_LISTED = 20


@site_page()
def feeds(request: SiteRequest, site: Site) -> HttpResponse:
    now, unknown = now_ms(), site.sensors.filter(kind=UNKNOWN).exclude(fed_by=None)
    context = {
        "feeds": health.feeds_of(site),
        "parts": parts(),
        "outages": health.outages(now - 30 * DAY, now + 1)[:MOST_LISTED],
        "unknown": unknown.select_related("site")[:MOST_LISTED],
        "unknown_count": unknown.count(),
        "address": request.build_absolute_uri(reverse("api-readings", args=[site.slug])),
    }
    return render(request, "feeds/feeds.html", context)


@site_page()
def feed(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    one = next((one for one in health.feeds_of(site) if pk and one.feed.pk == pk), None)
    if one is None:
        raise Http404
    return render(request, "feeds/feed.html", {"one": one, "feed": one.feed})


@site_page(read=Role.ADMINISTRATOR)
def new_feed(request: SiteRequest, site: Site, of_kind: str) -> HttpResponse:
    form = FeedForm(request.POST or None, Feed(site=site, kind=of_kind, name=Feed.Kind(of_kind).label))
    return _edit(request, form, partial(connections.add_feed, site, of_kind))


@site_page(read=Role.ADMINISTRATOR)
def feed_settings(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    feed = get_object_or_404(site.feeds, pk=pk)
    if "remove" in request.POST:
        connections.remove_feed(feed, request.user)
        messages.success(request, f"Removed “{feed.name}”. Its readings stay.")
        return redirect("feeds", site.slug)
    return _edit(request, FeedForm(request.POST or None, feed), partial(connections.change_feed, feed))


def _edit(request: SiteRequest, form: FeedForm, save: Callable[..., Feed]) -> HttpResponse:
    if form.is_valid():
        with refusals_on(form):
            return redirect(save(request.user, **form.settings()))
    return render(request, "feeds/settings.html", {"form": form, "feed": form.feed})


@site_page()
def replay_list(request: SiteRequest, site: Site) -> HttpResponse:
    end = (site.sensors.aggregate(last=Max("last_time"))["last"] or now_ms()) // MINUTE * MINUTE + MINUTE
    suggested = dict(zip(("start", "end"), wall_clock(np.array([end - HOUR, end]), site.zone).tolist(), strict=True))
    form = ReplayForm(request.POST or None, initial=suggested | request.GET.dict())
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            start, end = period(site, {"from": given["start"], "to": given["end"]})
            return redirect(replays.create_replay(site, request.user, start, end, given["speed"], given["wait"]))
    return render(request, "feeds/replays.html", {"form": form, "replays": site.replays.select_related("copy")})


@site_page()
def replay(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    replay = get_object_or_404(site.replays.select_related("copy"), pk=pk)
    if request.method != "POST":
        return render(request, "feeds/replay.html", {"replay": replay, "rows": replays.comparison(replay)})
    if "remove" in request.POST:
        replays.remove_replay(replay)
        return redirect("replays", site.slug)
    (replays.start_replay if "start" in request.POST else replays.stop_replay)(replay)
    return redirect(replay)
