"""For how long each reading stands, which is what means, durations and coverage are weighted by."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from apps.sensors.models import Sensor
from apps.sensors.readings import LATEST, Readings
from apps.sensors.store.reading import CONTENTS, LONGEST_STEP, PUBLISHED, STEPS_TO_A_GAP, holds_at, holds_for, pieces_of


@dataclass(frozen=True)
class Spells:
    stored: Readings  # all that are dated within the period, whatever their quality
    measured: Readings  # one for each moment, which may be just before the period
    since: np.ndarray  # when each of `measured` begins to stand, within the period
    until: np.ndarray


def spells(sensor: Sensor, start: int, end: int) -> Iterator[Spells]:
    """About a chunk at a time. A reading stands until the next or, before a gap, for one usual step."""
    reach = holds_for(sensor, LONGEST_STEP)
    chunks = PUBLISHED.rows([sensor], start - reach, end + reach, "last_time", "step", *CONTENTS)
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
