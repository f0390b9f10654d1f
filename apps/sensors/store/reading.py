from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import BinaryField, Case, F, Min, Q, QuerySet, Value, When

from apps.sensors.kinds import convert
from apps.sensors.models import Chunk, Sensor, Source
from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import EARLIEST, LATEST, Readings
from apps.sensors.store.codec import decode, usual_step

# A reading that is this many usual steps late leaves a gap. It allows for jitter, but not for a missed reading.
STEPS_TO_A_GAP = 1.75
LONGEST_STEP = 3_600_000  # ms: nothing is known about the air between samples further apart


@dataclass(frozen=True)
class View:
    """The sources that count: those that are visible, as changed by a revision that is not yet published."""

    shown: set[int] = field(default_factory=set)
    hidden: set[int] = field(default_factory=set)

    def chunks(self, sensor: Sensor, start: int = EARLIEST, end: int = LATEST) -> QuerySet[Chunk]:
        counts = Q(source__state=Source.State.VISIBLE) | Q(source__in=self.shown)
        rows = Chunk.objects.filter(counts, sensor=sensor, last_time__gte=start, first_time__lt=end)
        return rows.exclude(source__in=self.hidden)


PUBLISHED = View()


@dataclass(frozen=True)
class Summary:
    readings: Readings  # real readings, among them the lowest and highest of every bucket
    holds: np.ndarray  # for how many milliseconds each stays current
    width: int  # of a bucket, in milliseconds


def holds_for(sensor: Sensor, step: int | None) -> int:
    """The milliseconds after which a reading is stale, and what follows it a gap."""
    if sensor.hold_seconds:
        return sensor.hold_seconds * 1000
    return int(STEPS_TO_A_GAP * min(step or 0, LONGEST_STEP))


def read(sensor: Sensor, start: int = EARLIEST, end: int = LATEST, view: View = PUBLISHED) -> Readings:
    """From `start` up to but not including `end`, in order and in the sensor's unit."""
    return Readings.join(list(pieces(sensor, start, end, view)))


def pieces(sensor: Sensor, start: int = EARLIEST, end: int = LATEST, view: View = PUBLISHED) -> Iterator[Readings]:
    """The same as `read`, about a chunk at a time. One moment's readings are never split."""
    # One query, so that a feed folding its chunks meanwhile cannot hide any. Sorting blobs is slow in SQL.
    rows = view.chunks(sensor, start, end).values_list("first_time", "unit", "outline", "parquet")
    waiting: list[Readings] = []
    size = 0
    for first_time, unit, *blobs in sorted(rows, key=itemgetter(0)):
        if size > 10_000:
            merged = _merged(waiting)
            if len(settled := merged.between(start, first_time)):
                yield settled
            waiting, size = [merged.between(first_time, end)], 0
        waiting.append(in_unit(sensor, unit, decode(*blobs).between(start, end)))
        size += len(waiting[-1])
    if len(rest := _merged(waiting)):
        yield rest


def windows(sensors: Sequence[Sensor], start: int, end: int, size: int) -> list[tuple[int, int]]:
    """The period cut into parts that each hold about `size` of these sensors' readings."""
    chunks = Chunk.objects.filter(sensor__in=sensors, last_time__gte=start, first_time__lt=end)
    rows = np.array(chunks.values_list("first_time", "last_time", "count"), float).reshape(-1, 3)
    # As if each chunk's readings lay evenly at sixteen moments along it.
    moments, counts = np.linspace(rows[:, 0], rows[:, 1], 16).ravel(), np.tile(rows[:, 2] / 16, 16)
    order = np.argsort(moments)
    cuts = moments[order][np.diff(np.cumsum(counts[order]) // size, prepend=0) > 0].astype(np.int64)
    return list(pairwise([start, *np.unique(cuts[(cuts > start) & (cuts < end)]).tolist(), end]))


def summarise(sensor: Sensor, start: int, end: int, most_buckets: int = 1500) -> Summary:
    """What to draw. A chunk's stored outline stands in for it wherever that is fine enough."""
    width = bucket_width(end - start, most_buckets)
    # Whole buckets, or an outline's peak just outside the range would hide the one inside.
    start, end = start // width * width, -(-end // width) * width
    needed = Case(When(outline_width__gt=width, then=F("parquet")), default=Value(b""), output_field=BinaryField())
    chunks = PUBLISHED.chunks(sensor, start, end).annotate(needed=needed)
    rows = sorted(chunks.values_list("first_time", "last_time", "step", "unit", "outline", "needed"), key=itemgetter(0))
    parts = [in_unit(sensor, unit, decode(*blobs).between(start, end)) for _, _, _, unit, *blobs in rows]
    drawn = outline(_merged(parts), width)
    holds = np.zeros(len(drawn), np.int64)
    for first_time, last_time, step, *_ in rows:
        within = holds[slice(*np.searchsorted(drawn.times, [first_time, last_time + 1]))]
        np.maximum(within, holds_for(sensor, step or sensor.last_step), out=within)
    return Summary(drawn, holds, width)


def survey(sensor: Sensor, view: View = PUBLISHED) -> dict[str, Any]:
    """The sensor's fields that describe its stored readings."""
    newest = list(view.chunks(sensor).order_by("-last_time").values_list("first_time", "last_time")[:8])
    if not newest:
        return dict.fromkeys(["first_time", "last_time", "last_value", "last_quality", "last_step"])
    # Back through small chunks, to find the step, but into no more than one large one.
    since = newest[0][0] if newest[0][1] - newest[0][0] > LONGEST_STEP else newest[-1][1]
    recent = read(sensor, min(since, newest[0][0]), view=view)[-200:]
    last = recent.between(recent.times[-1], LATEST)
    worst = np.lexsort((np.nan_to_num(sensor.limits.hazard(last), nan=-np.inf), last.measured))[-1]
    return {
        "first_time": view.chunks(sensor).aggregate(first=Min("first_time"))["first"],
        "last_time": int(last.times[worst]),
        "last_value": None if np.isnan(last.values[worst]) else float(last.values[worst]),
        "last_quality": int(last.qualities[worst]),
        "last_step": usual_step(recent.times),
    }


def _merged(parts: list[Readings]) -> Readings:
    return Readings.join([part for part in parts if len(part)]).in_order()


def in_unit(sensor: Sensor, unit: str, readings: Readings) -> Readings:
    return replace(readings, values=convert(readings.values, sensor.kind, unit, sensor.unit))
