"""A summary as a line that breaks at gaps, for charts on screen and on paper."""

from dataclasses import dataclass

import numpy as np

from apps.sensors.models import Sensor
from apps.sensors.readings import Readings
from apps.sensors.store import Summary


@dataclass(frozen=True)
class Line:
    times: np.ndarray
    values: np.ndarray  # NaN at each break
    alone: Readings  # those to mark with a dot: a line of no length draws nothing, and might be a peak
    gaps: np.ndarray  # rows of start and end: between the stretches of the line, and before and after it


def line_of(sensor: Sensor, summary: Summary, start: int, end: int) -> Line:
    on_line = summary.readings.measured & ~np.isnan(summary.readings.values)
    line, holds = summary.readings[on_line], summary.holds[on_line]
    # Thinning spaces readings out, so only a whole empty bucket shows that some are missing.
    apart = (np.diff(line.times) > holds[:-1]) & (np.diff(line.times // summary.width) > 1)
    ends = np.flatnonzero(np.append(apart, True)[: len(line)])
    begins = np.append(0, ends + 1)[: len(ends)]
    known_until = line.times[ends] + (holds[ends] if sensor.hold_seconds else 0)
    x = np.insert(line.times, np.repeat(ends + 1, 2), np.repeat(known_until, 2))
    held = line.values[ends] if sensor.hold_seconds else np.full(len(ends), np.nan)
    y = np.insert(line.values, np.repeat(ends + 1, 2), np.stack([held, np.full(len(ends), np.nan)], axis=1).ravel())
    alone = line[np.flatnonzero(np.repeat(line.times[ends] - line.times[begins] < summary.width, ends - begins + 1))]
    return Line(x, y, alone, _gaps(np.append(start, known_until), np.append(line.times[begins], end), summary))


def _gaps(starts: np.ndarray, ends: np.ndarray, summary: Summary) -> np.ndarray:
    real = ends > starts
    # At the chart's edges, the wait for the next reading is no gap.
    real[[0, -1]] &= (ends - starts)[[0, -1]] > max(summary.holds.max(initial=0), 2 * summary.width)
    return np.stack([starts, ends], axis=1)[real]
