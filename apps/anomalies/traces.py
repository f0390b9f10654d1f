"""A sensor's stored readings as the models take them: seconds, and values in the standard unit."""

from collections.abc import Sequence

import numpy as np

from apps.anomalies.points import Points, highest_at_each_time
from apps.sensors import store
from apps.sensors.kinds import KINDS, convert
from apps.sensors.models import Sensor
from apps.sensors.readings import Quality, Readings

FULL_SCALE = 4.0  # % CH4: the least that an over-range reading with no number can mean
HELD_STEP = 60  # seconds between the repeats of a change-only sensor's value


def in_standard_unit(sensor: Sensor, value: float) -> float:
    return convert(value, sensor.kind, sensor.unit, KINDS[sensor.kind].standard_unit)


def shown_points(sensor: Sensor, readings: Readings) -> Points:
    """All that could have raised an alarm, including what was flagged as calibration or as a fault."""
    suspect = (readings.qualities == Quality.BAD) & ~(readings.values >= min(sensor.limits.levels.values(), default=0))
    return _points(sensor, readings, ~suspect)


def measured_points(sensor: Sensor, readings: Readings) -> Points:
    """Only what speaks of the mine's air, as a witness must."""
    return _points(sensor, readings, readings.measured)


def peak_of(readings: Readings, start: int, end: int) -> float | None:
    values = readings.between(start, end + 1).values
    return None if np.isnan(values).all() else float(np.nanmax(values))


def read_with_held(sensor: Sensor, start: int, end: int) -> Readings:
    return read_each_with_held([sensor], start, end)[sensor]


def read_each_with_held(sensors: Sequence[Sensor], start: int, end: int) -> dict[Sensor, Readings]:
    found: dict[Sensor, Readings] = {}
    for hold in {sensor.hold_seconds for sensor in sensors}:
        alike = [sensor for sensor in sensors if sensor.hold_seconds == hold]
        found |= dict(zip(alike, store.read_each(alike, start - 1000 * (hold or 0), end), strict=True))
    return found


def _points(sensor: Sensor, readings: Readings, wanted: np.ndarray) -> Points:
    values = convert(readings.values, sensor.kind, sensor.unit, KINDS[sensor.kind].standard_unit)
    if sensor.kind == "methane":
        values = np.where(np.isnan(values) & (readings.qualities == Quality.OVER_RANGE), FULL_SCALE, values)
    values = np.where(wanted, np.clip(values, -100, 100), np.nan)
    times, values = highest_at_each_time(readings.times / 1000, values)
    if sensor.hold_seconds and len(times):
        lasts = np.minimum(np.diff(times, append=times[-1] + 1), sensor.hold_seconds)
        repeats = np.ceil(lasts / HELD_STEP).astype(int)
        steps = np.arange(repeats.sum()) - np.repeat(np.cumsum(repeats) - repeats, repeats)
        times, values = np.repeat(times, repeats) + HELD_STEP * steps, np.repeat(values, repeats)
    known = ~np.isnan(values)
    return times[known], values[known]
