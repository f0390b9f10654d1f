"""For how long each reading stands, which is what means, durations and coverage are weighted by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from apps.sensors.models import Sensor
from apps.sensors.readings import EARLIEST, LATEST, Readings
from apps.sensors.store.codec import FULL
from apps.sensors.store.reading import CONTENTS, LONGEST_STEP, PUBLISHED, STEPS_TO_A_GAP, holds_at, holds_for, pieces_of

READINGS_AT_ONCE = 64_000_000  # still packed, at about a byte each

Period = tuple[Sensor, int, int]


@dataclass(frozen=True)
class Spells:
    stored: Readings  # all that are dated within the period, whatever their quality
    measured: Readings  # one for each moment, which may be just before the period
    since: np.ndarray  # when each of `measured` begins to stand, within the period
    until: np.ndarray


def spells(sensor: Sensor, start: int, end: int) -> Iterator[Spells]:
    """About a chunk at a time. A reading stands until the next or, before a gap, for one usual step."""
    return chain.from_iterable(spells_each([(sensor, start, end)]))


def spells_each(periods: Sequence[Period]) -> Iterator[Iterator[Spells]]:
    """`spells` for each in turn, from two queries for as many as fit in memory."""
    for some, first, last in _together(periods):
        sensors = list({sensor.pk: sensor for sensor, *_ in some}.values())
        reach = max(holds_for(sensor, LONGEST_STEP) for sensor in sensors)
        each = PUBLISHED.rows_each(sensors, first - reach, last + reach, "last_time", "step", *CONTENTS)
        rows = dict(zip(sensors, each, strict=True))
        yield from (_spells(sensor, start, end, rows[sensor]) for sensor, start, end in some)


def _together(periods: Sequence[Period]) -> Iterator[tuple[list[Period], int, int]]:
    """Runs of them, each with the period that covers it."""
    some: list[Period] = []
    first, last, rate = LATEST, EARLIEST, 0.0
    for sensor, start, end in periods:
        own_rate = 1 / (sensor.last_step or 1000)  # readings a millisecond
        if some and (rate + own_rate) * (max(last, end) - min(first, start)) + FULL * len(some) > READINGS_AT_ONCE:
            yield some, first, last
            some, first, last, rate = [], LATEST, EARLIEST, 0
        some.append((sensor, start, end))
        first, last, rate = min(first, start), max(last, end), rate + own_rate
    if some:
        yield some, first, last


def _spells(sensor: Sensor, start: int, end: int, rows: list[Any]) -> Iterator[Spells]:
    reach = holds_for(sensor, LONGEST_STEP)
    chunks = [row for row in rows if row[0] >= start - reach and row[2] < end + reach]
    spans = np.array([(first, last, step or 0) for last, step, first, *_ in chunks], np.int64).reshape(-1, 3)
    pieces = pieces_of(sensor, [chunk[2:] for chunk in chunks], start - reach, end + reach)
    ending = [Readings.of([LATEST], [np.nan])]
    for piece, following in pairwise(chain(pieces, ending)):
        readings = _governing(sensor, piece)
        times = readings.times
        holds = holds_at(sensor, times, spans[(spans[:, 1] >= times[0]) & (spans[:, 0] <= times[-1])].tolist())
        until = np.append(times[1:], following.times[0])
        late = np.flatnonzero(until - times > holds)
        until[late] = times[late] + np.rint(holds[late] / (1 if sensor.hold_seconds else STEPS_TO_A_GAP)).astype(int)
        kept = readings.measured & ((until > start) | (times >= start)) & (times < end)
        if not kept.all():
            readings, until = readings[kept], until[kept]
        yield Spells(piece.between(start, end), readings, np.maximum(readings.times, start), np.minimum(until, end))


def _governing(sensor: Sensor, readings: Readings) -> Readings:
    """Of readings that disagree about one moment, the most hazardous that was measured."""
    last_of_moment = np.append(readings.times[1:] != readings.times[:-1], True)
    if last_of_moment.all():
        return readings
    hazard = np.nan_to_num(sensor.limits.hazard(readings), nan=-np.inf)
    return readings[np.lexsort((hazard, readings.measured, readings.times))[last_of_moment]]
