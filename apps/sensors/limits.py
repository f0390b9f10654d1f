"""One sensor's limits at one time, and the triggers that follow from them."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from apps.sensors.kinds import KINDS, UNKNOWN, convert, convert_difference
from apps.sensors.readings import Quality, Readings

HIGH, LOW, REVERSAL = "high", "low", "reversal"
FALLS = {"fall_1h": 1, "fall_3h": 3, "fall_24h": 24}  # the hours over which a barometer's fall is taken
LEVEL_NAMES = {"warning": "Warning", "alarm": "Alarm", "cutoff": "Cut-off"}
VALUES = ("warning", "alarm", "cutoff", "restore", "opposite", "ambient")
DIFFERENCES = (*FALLS, "deadband")
USUAL_DEADBAND = 0.1  # of the limit


def sign_of(rule: str) -> int:
    return -1 if rule in (LOW, REVERSAL) else 1


def hazard(readings: Readings, sign: int) -> np.ndarray:
    """Values turned so that higher is worse. Over range means at least full scale, so it tops any high limit."""
    if sign < 0:
        return -readings.values
    over_range = readings.qualities == Quality.OVER_RANGE.value
    return np.where(over_range, np.inf, readings.values) if over_range.any() else readings.values


class Trigger(NamedTuple):
    """When one kind of entry begins and ends. The last three are on the scale of `hazard`."""

    limit: float
    trip: float  # at or above this, it begins
    within: float  # it may end only below this, which is lower than `trip` for a cut-off with a restore level
    release: float  # below this it ends at once

    def is_reached(self, danger: np.ndarray) -> np.ndarray:
        """An infinite `trip` marks a time when there was no such limit, which even an over-range does not reach."""
        return danger >= self.trip if np.isscalar(self.trip) else (danger >= self.trip) & (self.trip < np.inf)


class Limits(NamedTuple):
    """In the sensor's unit. The fields but the last two are the sensor's own, which explain them."""

    warning: float | None = None
    alarm: float | None = None
    falling: bool = False
    cutoff: float | None = None
    restore: float | None = None
    exclusive: bool = False
    opposite: float | None = None
    reversal: bool = False
    fall_1h: float | None = None
    fall_3h: float | None = None
    fall_24h: float | None = None
    ambient: float | None = None
    consecutive: bool = False
    deadband: float | None = None
    preset: str = ""
    kind: str = UNKNOWN
    unit: str = ""

    @property
    def levels(self) -> dict[str, float]:
        """The warning and alarm limits that are set, mildest first."""
        both = {"warning": self.warning, "alarm": self.alarm}
        return {level: limit for level, limit in both.items() if limit is not None}

    @property
    def sign(self) -> int:
        return -1 if self.falling else 1

    @property
    def rule(self) -> str:
        """That of `levels` and the cut-off."""
        return LOW if self.falling else HIGH

    @property
    def triggers(self) -> dict[tuple[str, str], Trigger]:
        """By rule and level, mildest first."""
        return _triggers(self)

    def hazard(self, readings: Readings) -> np.ndarray:
        return hazard(readings, self.sign)

    def level_at(self, value: float) -> str:
        """The worst level that a value reaches by itself, or blank."""
        reached = {
            level
            for (rule, level), trigger in self.triggers.items()
            if rule not in FALLS and sign_of(rule) * value >= trigger.trip
        }
        return next((level for level in reversed(LEVEL_NAMES) if level in reached), "")

    def comparator(self, rule: str = "") -> str:
        signs = "><" if self.exclusive else "≥≤"
        return signs[sign_of(rule or self.rule) < 0]

    def describe(self) -> list[str]:
        """Each limit in a few words, with its comparator."""
        lines = []
        for (rule, level), trigger in self.triggers.items():
            size = f"{trigger.limit:g} {self.unit}".strip()
            if rule in FALLS:
                lines.append(f"Warning on a fall ≥ {size} in {FALLS[rule]} h")
            elif rule == REVERSAL:
                lines.append("Alarm on reversal")
            else:
                lines.append(f"{LEVEL_NAMES[level]} {self.comparator(rule)} {size}")
            if level == "cutoff" and self.restore is not None:
                lines.append(f"Restore {'>' if self.falling else '<'} {self.restore:g} {self.unit}".strip())
        if self.ambient is not None:
            lines.append(f"Ambient {self.ambient:g} {self.unit}")
        return lines + ["Alarm when the next CO sensor is in warning too"] * self.consecutive

    def updated(self, fields: dict[str, Any]) -> "Limits":
        return self._replace(**fields)

    def in_unit(self, unit: str) -> "Limits":
        if unit == self.unit:
            return self
        numbers = {
            name: (convert if name in VALUES else convert_difference)(number, self.kind, self.unit, unit)
            for name in (*VALUES, *DIFFERENCES)
            if (number := getattr(self, name)) is not None
        }
        return self.updated({**numbers, "unit": unit})

    def catches_more_than(self, other: "Limits") -> bool:
        """Whether some reading that these limits register was let through by the other."""
        theirs = other.triggers
        return any(key not in theirs or trigger.trip < theirs[key].trip for key, trigger in self.triggers.items())


LIMIT_FIELDS = Limits._fields[:-2]


@lru_cache(maxsize=4096)
def _triggers(limits: Limits) -> dict[tuple[str, str], Trigger]:
    set_points = {(limits.rule, level): getattr(limits, level) for level in LEVEL_NAMES}
    set_points[HIGH if limits.falling else LOW, "alarm"] = limits.opposite
    set_points[REVERSAL, "alarm"] = 0.0 if limits.reversal else None
    set_points |= {(rule, "warning"): getattr(limits, rule) for rule in FALLS}
    return {key: _trigger(limits, *key, limit) for key, limit in set_points.items() if limit is not None}


def _trigger(limits: Limits, rule: str, level: str, limit: float) -> Trigger:
    sign = sign_of(rule)
    is_exclusive = rule == REVERSAL or (limits.exclusive and rule not in FALLS)
    trip = math.nextafter(sign * limit, math.inf) if is_exclusive else sign * limit
    within = sign * limits.restore if level == "cutoff" and limits.restore is not None else trip
    band = USUAL_DEADBAND * limit if rule in FALLS else _deadband(limits, limit)
    return Trigger(limit, trip, within, min(within, round(sign * limit - band, 9)) if band else within)


def _deadband(limits: Limits, limit: float) -> float:
    if limits.deadband is not None:
        return limits.deadband
    kind = KINDS[limits.kind]
    if kind.deadband is None or (kind.deadband and limits.unit not in kind.units):
        return USUAL_DEADBAND * abs(limit)
    return convert_difference(kind.deadband, limits.kind, kind.standard_unit, limits.unit)
