"""The small curve under each sensor's value, as the paths of an SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apps.sensors import store
from apps.sensors.charts import value_range
from apps.sensors.lines import line_of
from apps.sensors.models import Sensor

HOURS = 8  # a shift
BUCKETS = 64  # few enough that the stored outlines of readings at 1 Hz will do
WIDTH, HEIGHT = 240, 48  # of the viewBox in dashboard/tile.html


@dataclass(frozen=True)
class Trend:
    line: str
    gaps: str
    limits: dict[str, str]


def trends(sensors: Sequence[Sensor], end: int) -> list[Trend]:
    start = end - HOURS * 3_600_000
    summaries = store.summarise_each(sensors, start, end, BUCKETS)
    return [_trend(sensor, summary, start, end) for sensor, summary in zip(sensors, summaries, strict=True)]


def _trend(sensor: Sensor, summary: store.Summary, start: int, end: int) -> Trend:
    line = line_of(sensor, summary, start, end)
    low, high = value_range(sensor, summary.readings[summary.readings.measured])

    def across(times: np.ndarray) -> list:
        return np.round((times - start) / (end - start) * WIDTH, 1).tolist()

    def down(values: np.ndarray) -> list:
        return np.round((high - values) / (high - low) * HEIGHT, 1).tolist()

    moves, is_drawing = [], False
    for x, y, is_break in zip(across(line.times), down(line.values), np.isnan(line.values).tolist(), strict=True):
        if not is_break:
            # "h0" makes a dot of a reading that stands alone.
            moves.append(f"M{x} {y}h0" if not is_drawing else f"H{x}V{y}" if sensor.hold_seconds else f"L{x} {y}")
        is_drawing = not is_break
    levels = sensor.limits.levels
    return Trend(
        "".join(moves),
        "".join(f"M{first} 0H{last}V{HEIGHT}H{first}z" for first, last in across(line.gaps)),
        {level: f"M0 {y}H{WIDTH}" for level, y in zip(levels, down(np.array([*levels.values()])), strict=True)},
    )
