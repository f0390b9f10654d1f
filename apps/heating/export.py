"""Every analysis with its indices, as CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from apps.heating import series
from apps.heating.coward import Zone
from apps.heating.gases import COLUMNS, Gases
from apps.heating.indices import INDICES, REASONS, explosibility, oxygen_deficiency, trends
from apps.heating.models import SamplingPoint
from apps.heating.watch import ZONE
from apps.sensors import clock
from apps.sensors.charts import numbers
from minesafety.tables import csv_lines

HEADER = ("time", "point", "source", *COLUMNS.values(), "oxygen_deficiency", *INDICES, ZONE, "not_valid")


def heating_csv(points: Sequence[SamplingPoint], start: int, end: int) -> Iterator[str]:
    parts = ((point, *part) for point in points for part in series.history(point, start, end))
    return csv_lines(HEADER, (row for part in parts for row in _rows(*part)))


def _rows(point: SamplingPoint, source: str, gases: Gases) -> Iterator[tuple[Any, ...]]:
    if not len(gases):
        return
    found, zones = trends(gases, point.conditions), explosibility(gases)
    worked_out = [oxygen_deficiency(gases, point.conditions), *(trend.values for trend in found.values())]
    amounts = {name: numbers(values) for name, values in gases.amounts.items()}
    columns = [*amounts.values(), *(numbers(np.round(values, 6)) for values in worked_out)]
    words = np.array(["", *(zone.label.lower() for zone in list(Zone)[1:])])[np.nan_to_num(zones.values).astype(int)]
    patterns, which = np.unique([each.reasons for each in (*found.values(), zones)], axis=1, return_inverse=True)
    reasons = [_reasons(pattern) for pattern in patterns.T]
    times = clock.iso(gases.times, point.site.zone).tolist()
    for time, *values, word, at in zip(times, *columns, words.tolist(), which.ravel().tolist(), strict=True):
        yield time, point.name, source, *values, word, reasons[at]


def _reasons(codes: np.ndarray) -> str:
    return "; ".join(f"{name}: {REASONS[code]}" for name, code in zip((*INDICES, ZONE), codes, strict=True) if code)
