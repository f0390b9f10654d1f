"""Which periods of a site's readings have yet to be searched for episodes.

Only the holder of the site's lock on episodes changes its `Scan`, apart from `requested`.
"""

from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max, Min

from apps.anomalies.arrivals import KINDS, Period, take_arrivals
from apps.anomalies.models import Scan
from apps.anomalies.sets import SCAN_JOB, wake
from apps.anomalies.thresholds import bounds, settings_of
from apps.sensors import store
from apps.sensors.models import Chunk, Sensor, Source
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from minesafety.epoch import DAY, HOUR, MINUTE

READINGS_AT_ONCE = 1_500_000
SEARCH_EVERY = 5 * MINUTE  # of fed readings. It is the step in which stuck sensors are judged.


def search_again(site: Site, start: int, end: int) -> None:
    with transaction.atomic():
        scan = _locked(site)
        scan.requested = _joined([*scan.requested, [start, end + 1]])
        scan.save(update_fields=["requested"])
    transaction.on_commit(lambda: wake(SCAN_JOB))


class News(NamedTuple):
    is_revised: bool = False  # more than feeds had a part
    arrivals: Mapping[int, Period] = {}  # by sensor id, from feeds


def note_changes(site: Site, sensors: list[Sensor]) -> News:
    """Add what has been imported, withdrawn or given other limits. What has been fed is deferred."""
    scan = Scan.objects.get_or_create(site=site)[0]
    settings = [(each.pk, each.unit, each.hold_seconds, bounds(each), settings_of(each).own) for each in sensors]
    digest = sha256(repr(settings).encode()).hexdigest()
    sources = sorted(site.sources.filter(state=Source.State.VISIBLE, is_live=False).values_list("pk", flat=True))
    revision = site.revisions.exclude(published_at=None).aggregate(newest=Max("pk"))["newest"]
    seen_chunk, arrivals = scan.live_chunk, take_arrivals(scan)
    revised = (digest, sources, revision) != (scan.settings, scan.sources, scan.revision)
    if not revised and seen_chunk == scan.live_chunk and not scan.requested:
        return News()
    chunks = Chunk.objects.filter(source__site=site, sensor__kind__in=KINDS)
    # A re-evaluation changes no source but replaces alarms, which then need their suggestions again.
    if digest == scan.settings and (revision == scan.revision or sources != scan.sources):
        chunks = chunks.filter(source__in=set(sources) ^ set(scan.sources))
    spans = chunks.values_list("source").annotate(Min("first_time"), Max("last_time"))
    periods = [[first, last + 1] for _, first, last in spans]
    scan.settings, scan.sources, scan.revision = digest, sources, revision
    scan.deferred = _joined([*scan.deferred, *map(list, arrivals.values())])
    with transaction.atomic():
        scan.periods, scan.requested = _joined(scan.periods + _locked(site).requested + periods), []
        scan.save()
    return News(revised, arrivals)


def release_deferred(site: Site, at_once: bool) -> bool:
    """Let fed readings be searched, if it is their turn or they are a backlog, and say whether it was."""
    scan, now = Scan.objects.get(site=site), now_ms()
    if not scan.deferred:
        return False
    is_backlog = scan.deferred[-1][1] - scan.deferred[0][0] > HOUR
    # abs(): a clock that was set back must not put it off.
    if not (at_once or is_backlog or abs(now - scan.searched_time) >= SEARCH_EVERY):
        return False
    Scan.objects.filter(pk=scan.pk).update(
        periods=_joined(scan.periods + scan.deferred), deferred=[], searched_time=now
    )
    return True


def next_period(site: Site, sensors: list[Sensor]) -> Period | None:
    """The newest part that fits in memory, so that live readings never wait for history."""
    periods = Scan.objects.get(site=site).periods
    if not periods:
        return None
    start, end = periods[-1]
    return store.windows(sensors, start, end, READINGS_AT_ONCE)[-1]


def is_searching(site: Site) -> bool:
    return Scan.objects.filter(site=site).exclude(periods=[], requested=[]).exists()


@transaction.atomic
def mark_searched(site: Site, start: int, end: int, likest: Mapping[int, list[int]] | None = None) -> None:
    scan = _locked(site)
    rest = [part for first, last in scan.periods for part in ([first, min(last, start)], [max(first, end), last])]
    scan.periods = [part for part in rest if part[0] < part[1]]
    scan.likest = likest or scan.likest
    scan.save(update_fields=["periods", "likest"])


def _locked(site: Site) -> Scan:
    return Scan.objects.select_for_update().get_or_create(site=site)[0]


def _joined(periods: list[list[int]]) -> list[list[int]]:
    joined: list[list[int]] = []
    for start, end in sorted(periods):
        if joined and start <= joined[-1][1] + DAY:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    return joined
