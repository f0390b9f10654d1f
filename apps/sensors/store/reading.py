from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from django.db.models import BinaryField, Case, F, Q, QuerySet, Value, When

from apps.sensors.kinds import convert
from apps.sensors.models import Chunk, Sensor, Source
from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import CLOCK_ERROR, EARLIEST, LATEST, Readings, now_ms
from apps.sensors.store import tail
from apps.sensors.store.codec import decode, fetch_readable, usual_step
from minesafety.ahead import ahead

# A reading that is this many usual steps late leaves a gap. It allows for jitter, but not for a missed reading.
STEPS_TO_A_GAP = 1.75
LONGEST_STEP = 3_600_000  # ms: nothing is known about the air between samples further apart
CONTENTS = ("first_time", "unit", "outline", "parquet")
RECENT = 50  # readings, from which a sensor's present step is taken


class Span(NamedTuple):
    """Where a chunk lies."""

    first: int
    last: int
    size: int
    source: int
    pk: int


@dataclass(frozen=True)
class View:
    """The sources that count: those that are visible, as changed by a revision that is not yet published."""

    shown: set[int] = field(default_factory=set)
    hidden: set[int] = field(default_factory=set)
    # The result of `spans`, for a caller who allows for later writes. It spares the queries that would find nothing.
    known: dict[int, list[Span]] = field(default_factory=dict)

    def chunks(self, sensor: Sensor, start: int = EARLIEST, end: int = LATEST) -> QuerySet[Chunk]:
        return self.chunks_of([sensor], start, end)

    def chunks_of(self, sensors: Sequence[Sensor], start: int, end: int) -> QuerySet[Chunk]:
        counts = Q(source__state=Source.State.VISIBLE) | Q(source__in=self.shown)
        ids = [sensor.pk for sensor in sensors]
        rows = Chunk.objects.filter(counts, sensor__in=ids, last_time__gte=start, first_time__lt=end)
        return rows.exclude(source__in=self.hidden) if self.hidden else rows

    def rows(self, sensors: Sequence[Sensor], start: int, end: int, *names: str, **computed: Any) -> list[Any]:
        """These columns of the chunks, and of the live readings that are not yet in chunks."""
        fed = sensors
        if self.known:
            met = {one: [s for s in self.known[one.pk] if s.last >= start and s.first < end] for one in sensors}
            sensors = [one for one in sensors if met[one]]
            fed = [one for one in sensors if not all(span.pk for span in met[one])]  # the tail's spans have no id
        if not sensors:
            return []
        # The tail comes first. Readings that leave it between the two queries are then seen twice, and count once.
        newest = [tuple(row[name] for name in names) for row in tail.as_chunks(fed, start, end)]
        chunks = self.chunks_of(sensors, start, end).annotate(**computed)
        return fetch_readable(chunks, *names) + newest

    def rows_each(self, sensors: Sequence[Sensor], start: int, end: int, *names: str, **computed: Any) -> list[Any]:
        """`rows`, as a list for each sensor in turn."""
        found: dict[int, list[Any]] = {sensor.pk: [] for sensor in sensors}
        for owner, *row in self.rows(sensors, start, end, "sensor", *names, **computed):
            found[owner].append(row)
        return [found[sensor.pk] for sensor in sensors]

    def spans(self, sensors: Sequence[Sensor], start: int = EARLIEST) -> dict[int, list[Span]]:
        """By sensor: its chunks, the one that ends latest first."""
        each = self.rows_each(sensors, start, LATEST, "first_time", "last_time", "count", "source", "pk")
        return {
            sensor.pk: sorted(map(Span._make, rows), key=itemgetter(1), reverse=True)
            for sensor, rows in zip(sensors, each, strict=True)
        }


PUBLISHED = View()


class Fetched(View):
    """What is published, with these sensors' readings from a time on fetched together. For within one transaction."""

    def __init__(self, sensors: Sequence[Sensor], since: int) -> None:
        super().__init__()
        each = PUBLISHED.rows_each(sensors, since, LATEST, "last_time", *CONTENTS)
        self._since, self._rows = since, dict(zip(sensors, each, strict=True))

    def rows(self, sensors: Sequence[Sensor], start: int, end: int, *names: str, **computed: Any) -> list[Any]:
        if names != CONTENTS or start < self._since or not self._rows.keys() >= set(sensors):
            return super().rows(sensors, start, end, *names, **computed)
        return [row[1:] for sensor in sensors for row in self._rows[sensor] if row[0] >= start and row[1] < end]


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


def latest_holds_for(sensor: Sensor) -> int:
    """`holds_for`, of the sensor's latest reading."""
    time, hold = sensor.last_time or 0, holds_for(sensor, sensor.last_step)
    return int(_while_watched(sensor, np.array(time), hold)) if sensor.unwatched_times else hold


def _while_watched(sensor: Sensor, times: np.ndarray, holds: Any) -> Any:
    """A change-only value stands no longer than the server could have heard of a change."""
    if not sensor.hold_seconds or not sensor.unwatched_times:
        return holds
    ends = np.array([*sensor.unwatched_times, LATEST])
    return np.minimum(holds, ends[ends.searchsorted(times, side="right")] - times)


def read(sensor: Sensor, start: int = EARLIEST, end: int = LATEST, view: View = PUBLISHED) -> Readings:
    """From `start` up to but not including `end`, in order and in the sensor's unit."""
    return Readings.join(list(pieces(sensor, start, end, view)))


def read_each(sensors: Sequence[Sensor], start: int, end: int) -> Iterator[Readings]:
    """`read` for each of several sensors in turn, from two queries."""
    for sensor, rows in zip(sensors, PUBLISHED.rows_each(sensors, start, end, *CONTENTS), strict=True):
        yield Readings.join(list(pieces_of(sensor, rows, start, end)))


def pieces(sensor: Sensor, start: int = EARLIEST, end: int = LATEST, view: View = PUBLISHED) -> Iterator[Readings]:
    """The same as `read`, about a chunk at a time. One moment's readings are never split."""
    # All at once, so that chunks being merged meanwhile cannot hide any readings. Sorting blobs is slow in SQL.
    yield from pieces_of(sensor, view.rows([sensor], start, end, *CONTENTS), start, end)


def pieces_of(sensor: Sensor, rows: Sequence[Any], start: int, end: int) -> Iterator[Readings]:
    """From rows of the columns in CONTENTS."""
    found = _pieces(sensor, sorted(rows, key=itemgetter(0)), start, end)
    yield from ahead(found) if sum(bool(row[-1]) for row in rows) > 4 else found


def _pieces(sensor: Sensor, rows: list[Any], start: int, end: int) -> Iterator[Readings]:
    waiting: list[Readings] = []
    size = 0
    for first_time, unit, *blobs in rows:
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
    return summarise_each([sensor], start, end, most_buckets)[0]


def summarise_each(sensors: Sequence[Sensor], start: int, end: int, most_buckets: int) -> list[Summary]:
    """The same for several sensors, in two queries."""
    width = bucket_width(end - start, most_buckets)
    # Whole buckets, or an outline's peak just outside the range would hide the one inside.
    start, end = start // width * width, -(-end // width) * width
    needed = Case(When(outline_width__gt=width, then=F("parquet")), default=Value(b""), output_field=BinaryField())
    names = ("first_time", "last_time", "step", "unit", "outline", "needed")
    pairs = zip(sensors, PUBLISHED.rows_each(sensors, start, end, *names, needed=needed), strict=True)
    return [_summary(sensor, sorted(rows, key=itemgetter(0)), start, end, width) for sensor, rows in pairs]


def _summary(sensor: Sensor, rows: list[Any], start: int, end: int, width: int) -> Summary:
    parts = [in_unit(sensor, unit, decode(*blobs).between(start, end)) for _, _, _, unit, *blobs in rows]
    drawn = outline(_merged(parts), width)
    return Summary(drawn, holds_at(sensor, drawn.times, rows), width)


def holds_at(sensor: Sensor, times: np.ndarray, chunks: Iterable[Sequence[Any]]) -> np.ndarray:
    """`holds_for` at each of these sorted times, given the first time, last time and step of the chunks there."""
    holds = np.zeros(len(times), np.int64)
    for first_time, last_time, step, *_ in chunks:
        within = holds[slice(*times.searchsorted([first_time, last_time + 1]))]
        np.maximum(within, holds_for(sensor, step or sensor.last_step), out=within)
    return _while_watched(sensor, times, holds)


def survey(sensor: Sensor, view: View = PUBLISHED, spans: list[Span] | None = None) -> dict[str, Any]:
    """The sensor's fields that describe its stored readings."""
    spans = view.spans([sensor])[sensor.pk] if spans is None else spans
    # A file's reading from the future must not hide what a feed says of now.
    end = LATEST if sensor.fed_by is None else now_ms() + CLOCK_ERROR
    if not (spans := [span for span in spans if span.first < end]):
        return dict.fromkeys(["first_time", "last_time", "last_value", "last_quality", "last_step"])
    # Back through small chunks, to find the step.
    reach = min(int(np.searchsorted(np.cumsum([span.size for span in spans]), RECENT)), len(spans) - 1)
    recent = read(sensor, spans[reach].first, end, view)[-RECENT:]
    return _latest(sensor, recent) | {"first_time": min(spans).first, "last_step": usual_step(recent.times)}


def latest_at(sensor: Sensor, time: int) -> dict[str, Any]:
    """The sensor's fields for its latest reading, which is of this moment."""
    return _latest(sensor, read(sensor, time, time + 1))


def _latest(sensor: Sensor, readings: Readings) -> dict[str, Any]:
    last = readings.between(readings.times[-1], LATEST)
    worst = np.lexsort((np.fmax(sensor.limits.hazard(last), -np.inf), last.measured))[-1]
    value = None if np.isnan(last.values[worst]) else float(last.values[worst])
    return {"last_time": int(last.times[worst]), "last_value": value, "last_quality": int(last.qualities[worst])}


def _merged(parts: list[Readings]) -> Readings:
    return Readings.join([part for part in parts if len(part)]).in_order()


def in_unit(sensor: Sensor, unit: str, readings: Readings) -> Readings:
    values = convert(readings.values, sensor.kind, unit, sensor.unit)
    return sensor.flag_calibration(Readings(readings.times, values, readings.qualities))
