"""The small curve under each sensor's value, as the paths of an SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.sensors import store
from apps.sensors.charts import value_range
from apps.sensors.lines import line_of
from apps.sensors.models import Sensor
from apps.sensors.paths import Canvas
from minesafety.epoch import HOUR

HOURS = 8  # a shift
BUCKETS = 64  # few enough that the stored outlines of readings at 1 Hz will do
WIDTH, HEIGHT = 240, 48  # of the viewBox in dashboard/tile.html


@dataclass(frozen=True)
class Trend:
    line: str
    gaps: str
    limits: dict[str, str]


def trends(ids: Sequence[int], end: int) -> list[Trend]:
    start, sensors = end - HOURS * HOUR, Sensor.objects.in_bulk(ids)
    summaries = store.summarise_each([sensors[pk] for pk in ids], start, end, BUCKETS)
    return [_trend(sensors[pk], summary, start, end) for pk, summary in zip(ids, summaries, strict=True)]


def _trend(sensor: Sensor, summary: store.Summary, start: int, end: int) -> Trend:
    line = line_of(sensor, summary, start, end)
    canvas = Canvas(start, end, *value_range(sensor, summary.readings[summary.readings.measured]), WIDTH, HEIGHT)
    limits = {level: canvas.level(limit) for level, limit in sensor.limits.levels.items()}
    return Trend(canvas.line(line, is_stepped=bool(sensor.hold_seconds)), canvas.bands(line.gaps), limits)
