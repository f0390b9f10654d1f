"""How stored forecasts have fared lately, and whether that is bad enough to flag."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from apps.forecasts.models import Forecast, Outlook
from apps.training.models import ModelVersion
from minesafety.epoch import MINUTE

MEMORY_MINUTES = 24 * 60
ENOUGH_MINUTES = 8 * 60
LARGEST_MISS = 0.3  # % CH4; a larger one counts as this, or one unflagged calibration would outweigh a day
NEGLIGIBLE = 0.005  # % CH4: half a count of a usual sensor
TOLERANCE, LEAST_COVERAGE = 1.05, 0.8
SUMS = ("scored_minutes", "squared_error", "squared_change", "missed_minutes")


def note_outcome(outlook: Outlook, forecast: Forecast, actual: float, step: int) -> bool:
    """Add a scored forecast to its sensor's record, and say whether the band missed."""
    minutes, missed = step / MINUTE, not forecast.low <= actual <= forecast.high
    kept = 1 - minutes / MEMORY_MINUTES
    error, change = (min(abs(actual - guess), LARGEST_MISS) ** 2 for guess in (forecast.forecast, forecast.start))
    outlook.scored_minutes = kept * outlook.scored_minutes + minutes
    outlook.squared_error = kept * outlook.squared_error + minutes * error
    outlook.squared_change = kept * outlook.squared_change + minutes * change
    outlook.missed_minutes = kept * outlook.missed_minutes + minutes * missed
    return missed


@dataclass(frozen=True)
class Record:
    """Errors at 20 minutes over about the last day, in % CH4."""

    rmse: float
    no_change: float
    coverage: float

    @property
    def drift(self) -> str:
        if self.rmse > max(TOLERANCE * self.no_change, NEGLIGIBLE):
            return "Over the last day it did worse than assuming no change."
        if self.coverage < LEAST_COVERAGE:
            return f"Over the last day its 90% band held only {self.coverage:.0%} of readings."
        return ""


def record_of_version(version: ModelVersion) -> Record | None:
    outlooks = Outlook.objects.filter(version=version, sensor__kind="methane")
    return record_of(outlooks.values_list(*SUMS, named=True))


def record_of(outlooks: Iterable[Any]) -> Record | None:
    """None until enough forecasts have been scored."""
    scored = [outlook for outlook in outlooks if outlook.scored_minutes >= ENOUGH_MINUTES]
    if not scored:
        return None
    minutes, error, change, missed = (sum(getattr(outlook, name) for outlook in scored) for name in SUMS)
    return Record(math.sqrt(error / minutes), math.sqrt(change / minutes), 1 - missed / minutes)
