"""For how long each reading stands, which is what means, durations and coverage are weighted by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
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
    lengths: np.ndarray  # the milliseconds for which each of `measured` stands, within the period
    start: int  # of the period

    @cached_property
    def since(self) -> np.ndarray:
        return np.maximum(self.measured.times, self.start)

    @cached_property
    def until(self) -> np.ndarray:
        return self.since + self.lengths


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
        readings, waits = piece, _waits(piece.times, following.times[0])
        if not waits.min():
            readings, waits = _governing_last(sensor, piece)[waits > 0], waits[waits > 0]
        times = readings.times
        _end_at_gaps(sensor, times, waits, spans[(spans[:, 1] >= times[0]) & (spans[:, 0] <= times[-1])].tolist())
        yield Spells(piece.between(start, end), *_measured_within(readings, waits, start, end), start)


def _waits(times: np.ndarray, following: int) -> np.ndarray:
    """From each to the next. `np.diff` would first copy them all, to append one."""
    waits = np.empty_like(times)
    np.subtract(times[1:], times[:-1], out=waits[:-1])
    waits[-1] = following - times[-1]
    return waits


def _governing_last(sensor: Sensor, readings: Readings) -> Readings:
    """Of readings that disagree about one moment, the most hazardous that was measured comes last."""
    hazard = np.nan_to_num(sensor.limits.hazard(readings), nan=-np.inf)
    return readings[np.lexsort((hazard, readings.measured, readings.times))]


def _end_at_gaps(sensor: Sensor, times: np.ndarray, waits: np.ndarray, spans: list[list[int]]) -> None:
    """Shortens each wait that outlasts its reading. Few do, so holds are worked out only for those that might."""
    # An outage can end a change-only value's hold at any time.
    least = 0 if sensor.hold_seconds else min(holds_for(sensor, step or sensor.last_step) for *_, step in spans)
    if len(rows := np.flatnonzero(waits > least)):
        holds = holds_at(sensor, times[rows], spans)
        late = waits[rows] > holds
        waits[rows[late]] = np.rint(holds[late] / (1 if sensor.hold_seconds else STEPS_TO_A_GAP))


def _measured_within(readings: Readings, lengths: np.ndarray, start: int, end: int) -> tuple[Readings, np.ndarray]:
    """Those that stand within the period, and for how long. Only the first and the last can reach beyond it."""
    first, after = readings.times.searchsorted([start, end]).tolist()
    if first and readings.times[first - 1] + lengths[first - 1] > start:
        first -= 1
    readings, lengths = readings[first:after], lengths[first:after]
    if len(readings):
        lengths[-1] = min(lengths[-1], end - readings.times[-1])
        lengths[0] -= max(start - readings.times[0], 0)
    measured = readings.measured
    return (readings, lengths) if measured.all() else (readings[measured], lengths[measured])
