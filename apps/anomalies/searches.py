"""Which periods of a site's readings have yet to be searched for episodes."""

from hashlib import sha256

from django.db import transaction
from django.db.models import Max, Min, Q

from apps.anomalies.models import Scan
from apps.anomalies.sets import SCAN_JOB, wake
from apps.anomalies.thresholds import bounds, settings_of
from apps.sensors import store
from apps.sensors.models import Chunk, Sensor, Source
from apps.sites.models import Site
from minesafety.epoch import DAY

READINGS_AT_ONCE = 1_500_000
Period = tuple[int, int]


def search_again(site: Site, start: int, end: int) -> None:
    with transaction.atomic():
        scan = _locked(site)
        scan.requested = _joined([*scan.requested, [start, end + 1]])
        scan.save(update_fields=["requested"])
    transaction.on_commit(lambda: wake(SCAN_JOB))


def note_changes(site: Site, sensors: list[Sensor]) -> bool:
    """Add what has been fed, imported, withdrawn or given other limits. Says whether more than feeds had a part."""
    scan = Scan.objects.get_or_create(site=site)[0]
    settings = [(each.pk, each.unit, each.hold_seconds, bounds(each), settings_of(each).own) for each in sensors]
    digest = sha256(repr(settings).encode()).hexdigest()
    sources = sorted(site.sources.filter(state=Source.State.VISIBLE, is_live=False).values_list("pk", flat=True))
    revision = site.revisions.exclude(published_at=None).aggregate(newest=Max("pk"))["newest"]
    fed = Chunk.objects.filter(pk__gt=scan.live_chunk, source__site=site, source__is_live=True)
    newest = fed.aggregate(newest=Max("pk"))["newest"] or scan.live_chunk
    revised = (digest, sources, revision) != (scan.settings, scan.sources, scan.revision)
    if not revised and newest == scan.live_chunk and not scan.requested:
        return False
    chunks = Chunk.objects.filter(source__site=site, sensor__kind__in=["methane", "air_speed"])
    # A re-evaluation changes no source but replaces alarms, which then need their suggestions again.
    if digest == scan.settings and (revision == scan.revision or sources != scan.sources):
        chunks = chunks.filter(Q(pk__in=fed) | Q(source__in=set(sources) ^ set(scan.sources)))
    spans = chunks.values_list("source").annotate(Min("first_time"), Max("last_time"))
    periods = [[first, last + 1] for _, first, last in spans]
    with transaction.atomic():
        scan = _locked(site)
        scan.settings, scan.sources, scan.revision, scan.live_chunk = digest, sources, revision, newest
        scan.periods, scan.requested = _joined(scan.periods + scan.requested + periods), []
        scan.save()
    return revised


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
def mark_searched(site: Site, start: int, end: int) -> None:
    scan = _locked(site)
    rest = [part for first, last in scan.periods for part in ([first, min(last, start)], [max(first, end), last])]
    scan.periods = [part for part in rest if part[0] < part[1]]
    scan.save(update_fields=["periods"])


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
