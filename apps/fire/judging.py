"""Judging zones on the server, from their stored readings. It needs no model.

The judgment of a period depends only on the readings, and recording a spell twice changes nothing. So late readings,
restarts and two workers at once are all met the same way: by judging again.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from apps.fire import events
from apps.fire.calm import CalmWeeks, weeks
from apps.fire.inputs import Input, Spreads, inputs_of
from apps.fire.models import FireEvent, Origin, Zone
from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.sensors import store
from apps.sensors.models import Source
from apps.sensors.readings import CLOCK_ERROR, EARLIEST, LATEST, now_ms
from minesafety.epoch import DAY, MINUTE, SECOND
from minesafety.fusion.evidence import WARM_UP
from minesafety.fusion.scoring import SAME_EVENT, Judgment, Spell, judge_sensors
from minesafety.fusion.series import Series

logger = logging.getLogger(__name__)
HISTORY_JOB = "apps.fire.judging.judge_history"
LOOK_BACK = SAME_EVENT + 5 * MINUTE  # so that a spell which has outlasted its closing is seen to be the same
SWEEP_EVERY, SWEEP_BACK = 10 * MINUTE, DAY  # for readings that arrive out of order
MARK_EVERY = 20 * SECOND


@dataclass
class Progress:
    """Sensors are named by their ids, as text because it is kept as JSON."""

    newest: dict[str, int] = field(default_factory=dict)  # the last reading that was judged
    imports: list[int] = field(default_factory=list)  # the sources whose readings have been queued
    swept: int = 0
    spreads: dict[str, dict[str, float]] = field(default_factory=dict)
    format: int = 1

    @classmethod
    def of(cls, zone: Zone) -> "Progress":
        return cls(**zone.progress) if zone.progress.get("format") == cls.format else cls()

    def spreads_of(self, one: Input) -> Spreads:
        return {int(day): spread for day, spread in self.spreads.get(str(one.sensor.pk), {}).items()}


class Round:
    """What the zones that are judged together would otherwise each ask the database."""

    def __init__(self, zones: Sequence[Zone], now: int) -> None:
        self.zones, self.now = zones, now

    @cached_property
    def imports(self) -> dict[int, list[int]]:
        """By site."""
        found = defaultdict(list)
        visible = Source.objects.filter(is_live=False, state=Source.State.VISIBLE)
        for site, pk in visible.order_by("pk").values_list("site", "pk"):
            found[site].append(pk)
        return found

    @cached_property
    def view(self) -> store.View:
        sensors = {sensor for zone in self.zones if _has_moved(zone) for sensor in zone.sensors.all()}
        return store.Fetched(list(sensors), self.now - WARM_UP - 2 * LOOK_BACK)


def judge_zones() -> bool:
    """One of `settings.WATCHDOG_LOOPS`."""
    zones = list(Zone.objects.select_related("site").prefetch_related("sensors").defer("calm_weeks"))
    together, judged = Round(zones, now_ms()), {}
    for zone in zones:
        try:
            judged[zone] = asdict(judge_live(zone, together))
        except Exception:  # it shows as not judged, and the other zones still are
            logger.exception("The fire zone %s could not be judged", zone.pk)
    _mark(judged, together.now)
    return len(judged) == len(zones)


def judge_live(zone: Zone, together: Round) -> Progress:
    inputs, progress, now = inputs_of(zone), Progress.of(zone), together.now
    _queue_imports(zone, inputs, progress, together.imports[zone.site_id])
    lasts = {str(one.sensor.pk): one.sensor.last_time for one in inputs}
    newest = {pk: min(time, now + CLOCK_ERROR) for pk, time in lasts.items() if time is not None}
    is_sweep = abs(now - progress.swept) >= SWEEP_EVERY
    if newest and (is_sweep or newest != progress.newest):
        end = max(newest.values())
        moved = [progress.newest.get(pk, end) for pk, time in newest.items() if time != progress.newest.get(pk)]
        start = min([end - is_sweep * SWEEP_BACK, *moved]) - LOOK_BACK
        if start < end - 2 * SWEEP_BACK:  # a long backlog must not hold up the present
            queue_history(zone, None, start, end)
            start = end - SWEEP_BACK
        if is_sweep or start < end - SWEEP_BACK:
            progress.swept, progress.spreads = now, _spreads(inputs, start, end)
        series = [one.series(start - WARM_UP, end, progress.spreads_of(one), together.view) for one in inputs]
        _record(zone, inputs, series, start, end)
        progress.newest = newest
    return progress


def _has_moved(zone: Zone) -> bool:
    judged = zone.progress.get("newest", {})
    return any(sensor.last_time != judged.get(str(sensor.pk)) for sensor in zone.sensors.all())


def _mark(judged: dict[Zone, dict[str, Any]], now: int) -> None:
    """In one commit, as each would wait for the disk."""
    due = [one for one in judged if judged[one] != one.progress or abs(now - (one.judged_time or 0)) >= MARK_EVERY]
    if not due:
        return
    with transaction.atomic():
        for zone in due:
            unchanged = Zone.objects.filter(pk=zone.pk, changed_time=zone.changed_time)
            unchanged.update(progress=judged[zone], judged_time=now)


def queue_history(
    zone: Zone, user: User | None, start: int = EARLIEST, end: int = LATEST, in_foreground: bool = False
) -> Job:
    title, arguments = f"Look for fire in the readings of {zone}", {"pk": zone.pk, "start": start, "end": end}
    url = zone.get_absolute_url()
    return enqueue(zone.site, HISTORY_JOB, title, arguments, user=user, url=url, in_foreground=in_foreground)


def judge_history(job: Job, pk: int, start: int, end: int) -> dict[str, Any]:
    zone = Zone.objects.filter(pk=pk).first()
    return {"events": sorted(event.pk for event in judge_period(zone, start, end, job.report)) if zone else []}


def judge_period(zone: Zone, start: int, end: int, report: Callable[[float, str], None]) -> list[FireEvent]:
    """Each event once, though several spells, or the two weeks that it spans, may add to it."""
    inputs, found = inputs_of(zone), dict[int, FireEvent]()
    calm, (start, end) = CalmWeeks(zone, inputs), within_readings(inputs, start, end)
    for first, last in weeks(start, end):
        if calm.has(first, last):
            continue
        report((first - start) / (end - start), "Reading the zone's sensors")
        has_readings = any(len(store.read(one.sensor, first, last + 1)) for one in inputs)
        if has_readings and (signs := _record(zone, inputs, _series(inputs, first, last), first, last)):
            found |= {event.pk: event for event in signs}
        else:
            calm.add(first, last)
    return list(found.values())


def within_readings(inputs: list[Input], start: int = EARLIEST, end: int = LATEST) -> tuple[int, int]:
    ends = [time for one in inputs for time in (one.sensor.first_time, one.sensor.last_time) if time is not None]
    return max(start, min(ends, default=LATEST)), min(end, max(ends, default=EARLIEST) + 1)


def judgment_of(zone: Zone, start: int, end: int) -> Judgment | None:
    """For showing. It begins `WARM_UP` early."""
    inputs = inputs_of(zone)
    return judge_sensors(_series(inputs, start, end), start - WARM_UP, end, zone.fusion_rule) if inputs else None


def _series(inputs: list[Input], start: int, end: int) -> list[Series]:
    return [one.series(start - WARM_UP, end, one.spreads(start - WARM_UP, end)) for one in inputs]


def _spreads(inputs: list[Input], start: int, end: int) -> dict[str, dict[str, float]]:
    found = {str(one.sensor.pk): one.spreads(start - WARM_UP, end) for one in inputs}
    return {pk: {str(day): spread for day, spread in spreads.items()} for pk, spreads in found.items()}


def _record(zone: Zone, inputs: list[Input], series: list[Series], start: int, end: int) -> list[FireEvent]:
    found = []
    for spell in judge_sensors(series, start - WARM_UP, end, zone.fusion_rule).spells(since=start):
        dead = [one.sensor.tag for one, some in zip(inputs, series, strict=True) if some.is_dead(spell.last)]
        found.append(events.record(zone.site, zone, spell, _origin(zone, inputs, spell), dead))
    return found


def _origin(zone: Zone, inputs: list[Input], spell: Spell) -> str:
    """Live if a feed brought it, however late, unless it was over before the zone had its present settings."""
    if spell.last < zone.changed_time - SAME_EVENT:
        return Origin.HISTORY
    fed = store.View(hidden=set(zone.site.sources.filter(is_live=False).values_list("pk", flat=True)))
    reads = (store.read(one.sensor, spell.start - (one.hold or MINUTE), spell.last + 1, fed) for one in inputs)
    return Origin.LIVE if any(map(len, reads)) else Origin.HISTORY


def _queue_imports(zone: Zone, inputs: list[Input], progress: Progress, imports: list[int]) -> None:
    if inputs and not zone.progress:  # it is new, or has been changed
        queue_history(zone, None)
    elif fresh := set(imports) - set(progress.imports):
        every = store.PUBLISHED.spans([one.sensor for one in inputs]).values()
        if spans := [span for some in every for span in some if span.source in fresh]:
            queue_history(zone, None, min(span.first for span in spans), max(span.last for span in spans) + 1)
            progress.swept = 0
    progress.imports = imports
