"""Analyses in words, for pages and the API."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import OuterRef, Subquery

from apps.heating import series
from apps.heating.coward import Zone
from apps.heating.gases import GASES, LABELS, UNITS, Gases
from apps.heating.indices import BAD_ANALYSIS, INDICES, REASONS, Trend, explosibility, trends
from apps.heating.models import Sample, SamplingPoint
from apps.heating.watch import LEVELS, ZONE, ranks
from apps.sensors import store
from apps.sensors.readings import now_ms

TOTAL_WITHIN = 0.9  # % of 100


@dataclass(frozen=True)
class Value:
    label: str
    unit: str
    value: float | None
    level: str  # the limit that it has reached
    not_valid: str  # why


@dataclass(frozen=True)
class Analysis:
    source: str
    time: int
    is_stale: bool
    gases: dict[str, Value]
    indices: dict[str, Value]
    zone: Zone
    explosibility: Value
    doubts: list[str]


def analyses(point: SamplingPoint, source: str, gases: Gases, is_stale: bool = False) -> list[Analysis]:
    found = trends(gases, point.conditions)
    indices = {name: _values(point, name, trend) for name, trend in found.items()}
    zones = _values(point, ZONE, explosibility(gases))
    return [
        Analysis(
            source,
            int(gases.times[at]),
            is_stale,
            {name: _gas(gases, name, at) for name in UNITS},
            {name: values[at] for name, values in indices.items()},
            Zone(int(zones[at].value or 0)),
            zones[at],
            _doubts(gases[[at]], found["trickett"].reasons[at] == BAD_ANALYSIS),
        )
        for at in range(len(gases))
    ]


def of_samples(point: SamplingPoint, samples: Sequence[Sample]) -> list[Analysis]:
    rows = ([getattr(sample, name) for name in series.SAMPLE_FIELDS] for sample in samples)
    return analyses(point, series.SAMPLES, series.from_rows(point, rows))


def latest(points: Sequence[SamplingPoint]) -> dict[SamplingPoint, list[Analysis]]:
    """From each one's sensors and from its last sample, in one query."""
    last = Sample.objects.filter(point=OuterRef("pk"), withdrawn_at=None).values("pk")[:1]
    wanted = SamplingPoint.objects.filter(pk__in=[point.pk for point in points]).values(last=Subquery(last))
    samples = {sample.point_id: [sample] for sample in Sample.objects.filter(pk__in=wanted)}
    return {point: _of_sensors(point) + of_samples(point, samples.get(point.pk, [])) for point in points}


def _of_sensors(point: SamplingPoint) -> list[Analysis]:
    if (newest := series.newest_reading(point)) is None:
        return []
    now = now_ms()
    current_until = max((each.last_time or 0) + store.latest_holds_for(each) for each in point.sensors.values())
    return analyses(point, series.SENSORS, series.at_present(point, min(newest, now)), now > current_until)


def _values(point: SamplingPoint, name: str, trend: Trend) -> list[Value]:
    label, unit = (INDICES[name].label, INDICES[name].unit) if name in INDICES else ("Explosibility", "")
    rows = zip(trend.values.tolist(), ranks(point, name, trend).tolist(), trend.reasons.tolist(), strict=True)
    return [Value(label, unit, None if why else value, LEVELS[rank], REASONS[why]) for value, rank, why in rows]


def _gas(gases: Gases, name: str, at: int) -> Value:
    value, is_over = float(gases.amounts[name][at]), name in gases.over_range and gases.over_range[name][at]
    return Value(LABELS[name], UNITS[name], None if np.isnan(value) else value, "", "over range" if is_over else "")


def _doubts(row: Gases, is_bad: bool) -> list[str]:
    total, is_whole = row.total()[0], not any(row.lacks(gas)[0] for gas in GASES if gas != "h2")
    doubts = ["The Jones-Trickett ratio is too high for any fire: a bad analysis, or CO₂ from the seam."] * int(is_bad)
    if total > 100 + TOTAL_WITHIN or (is_whole and total < 100 - 2 * TOTAL_WITHIN):  # argon may be left out
        doubts.append(f"The gases add up to {total:.1f}%.")
    return doubts
