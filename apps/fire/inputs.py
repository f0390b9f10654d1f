"""A zone's sensors, as the fusion takes them."""

from dataclasses import dataclass

import numpy as np

from apps.fire.models import Zone
from apps.sensors import store
from apps.sensors.kinds import can_convert, convert
from apps.sensors.models import Sensor
from apps.sensors.readings import Quality
from minesafety.epoch import DAY
from minesafety.fusion.baseline import HABIT_DAYS, daily_spreads
from minesafety.fusion.rule import SMOKE, UNITS
from minesafety.fusion.series import OVER_RANGE, Series

SWITCH = "state"  # many smoke detectors give only on or off
KINDS = (*UNITS, SWITCH)
Spreads = dict[int, float]


@dataclass(frozen=True)
class Input:
    sensor: Sensor
    source: str
    scale: float  # with `offset`, from the sensor's unit to the source's standard one
    offset: float

    @property
    def hold(self) -> int | None:
        return self.sensor.hold_seconds * 1000 if self.sensor.hold_seconds else None

    def raw(self, start: int, end: int, view: store.View = store.PUBLISHED) -> tuple[np.ndarray, np.ndarray]:
        """Times, and values in the sensor's own unit. The reading that still holds at `start` is among them."""
        readings = store.read(self.sensor, start - (self.hold or 0), end + 1, view)
        values = np.where(readings.qualities == Quality.OVER_RANGE, OVER_RANGE, readings.values)
        return readings.times, np.where(readings.measured, values, np.nan)

    def series(self, start: int, end: int, spreads: Spreads, view: store.View = store.PUBLISHED) -> Series:
        times, values = self.raw(start, end, view)
        return Series.of(self.source, times, values, self.hold, spreads, self.scale, self.offset)

    def spreads(self, start: int, end: int) -> Spreads:
        """Of the days that judging this period looks back on."""
        series = self.series((start // DAY - HABIT_DAYS) * DAY, end, {})
        return daily_spreads(series.times, series.values)


def unfit(sensor: Sensor) -> str:
    """Why it cannot serve in a zone, if it cannot."""
    if sensor.kind not in KINDS:
        return "It is not a temperature, smoke or CO sensor"
    if sensor.kind != SWITCH and not can_convert(sensor.kind, sensor.unit, UNITS[sensor.kind]):
        return f"Its unit, {sensor.unit}, cannot be converted to {UNITS[sensor.kind]}"
    return ""


def inputs_of(zone: Zone) -> list[Input]:
    return [_input(zone, sensor) for sensor in zone.sensors.all() if not unfit(sensor)]


def _input(zone: Zone, sensor: Sensor) -> Input:
    if sensor.kind == SWITCH:
        return Input(sensor, SMOKE, 2 * zone.limits[SMOKE], 0)
    zero, thousand = (convert(value, sensor.kind, sensor.unit, UNITS[sensor.kind]) for value in (0.0, 1000.0))
    return Input(sensor, sensor.kind, (thousand - zero) / 1000, zero)
