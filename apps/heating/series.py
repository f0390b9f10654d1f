"""A point's analyses over time, from its samples or from its sensors."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from django.db.models import QuerySet

from apps.heating.gases import GASES, UNITS, Gases
from apps.heating.models import SENSOR_KINDS, Sample, SamplingPoint
from apps.sensors import store
from apps.sensors.kinds import KINDS, convert
from apps.sensors.readings import LATEST, Quality, Readings
from apps.sensors.store.codec import usual_step
from apps.sites.models import Site
from minesafety.epoch import HOUR

SAMPLES, SENSORS = "samples", "sensors"
SAMPLE_FIELDS = ("time", *UNITS, "over_range")
READINGS_AT_A_TIME = 300_000
LOOK_BACK = 2 * HOUR  # longer than any reading stays current, unless its sensor says otherwise


def points_of(site: Site) -> QuerySet[SamplingPoint]:
    return site.sampling_points.select_related(*SENSOR_KINDS)


def standing_samples(point: SamplingPoint) -> QuerySet[Sample]:
    return point.samples.filter(withdrawn_at=None)


def from_samples(point: SamplingPoint, samples: QuerySet[Sample]) -> Gases:
    """`samples` come newest first."""
    return from_rows(point, list(samples.values_list(*SAMPLE_FIELDS))[::-1])


def from_rows(point: SamplingPoint, rows: Iterable[Iterable[Any]]) -> Gases:
    """Each row has SAMPLE_FIELDS."""
    times, *amounts, over_range = list(zip(*rows, strict=True)) or [()] * len(SAMPLE_FIELDS)
    by_name = dict(zip(UNITS, np.array(amounts, float), strict=True))
    by_name["airflow"][np.isnan(by_name["airflow"])] = point.airflow or np.nan
    marked = {gas: np.array([gas in each.split() for each in over_range]) for gas in GASES} if any(over_range) else {}
    return Gases.of(times, by_name, marked)


def from_sensors(point: SamplingPoint, start: int, end: int) -> Gases:
    """A row at each reading of any of them, and where one falls silent. No reading stands longer than it is current."""
    sensors = point.sensors
    longest = max([LOOK_BACK, *(store.holds_for(sensor, None) for sensor in sensors.values())])
    found = store.read_each(list(sensors.values()), start - longest, end)
    gases = _side_by_side(point, dict(zip(sensors, found, strict=True)))
    return gases[int(np.searchsorted(gases.times, start)) :]


def history(point: SamplingPoint, start: int, end: int) -> Iterator[tuple[str, Gases]]:
    """Each source's analyses, in parts small enough to hold."""
    yield SAMPLES, from_samples(point, standing_samples(point).filter(time__gte=start, time__lt=end))
    if point.sensors:
        for first, last in store.windows(list(point.sensors.values()), start, end, READINGS_AT_A_TIME):
            yield SENSORS, from_sensors(point, first, last)


def newest_reading(point: SamplingPoint) -> int | None:
    return max((sensor.last_time for sensor in point.sensors.values() if sensor.last_time is not None), default=None)


def at_present(point: SamplingPoint, time: int) -> Gases:
    """One row, of the sensors' latest readings that are current at `time`. It takes no query."""
    latest = {
        name: Readings.of([min(sensor.last_time, time)], [sensor.last_value], sensor.last_quality)
        for name, sensor in point.sensors.items()
        if sensor.last_time is not None
    }
    return _at(point, np.array([time]), latest, _holds(point, latest))


def _side_by_side(point: SamplingPoint, found: Mapping[str, Readings]) -> Gases:
    moments, holds = [np.zeros(0, np.int64)], _holds(point, found)
    for name, readings in found.items():
        before_gaps = np.diff(readings.times, append=LATEST) > holds[name] + 1
        moments.append(readings.times[before_gaps] + holds[name] + 1)
        if not any(np.array_equal(readings.times, other) for other in moments):  # most are logged together
            moments.append(readings.times)
    times = np.sort(np.concatenate(moments), kind="stable")  # which merges sorted runs, where `unique` would hash
    times = times[np.diff(times, prepend=times[:1] - 1) > 0]
    newest = max((readings.times[-1] for readings in found.values() if len(readings)), default=0)
    return _at(point, times[times <= newest], found, holds)


def _at(point: SamplingPoint, times: np.ndarray, found: Mapping[str, Readings], holds: Mapping[str, int]) -> Gases:
    amounts: dict[str, Any] = {}
    over_range = {}
    for name, readings in found.items():
        if len(readings) and (sensor := point.sensors[name]).kind == SENSOR_KINDS[name]:
            values, over_range[name] = _held(readings, times, holds[name])
            amounts[name] = convert(values, sensor.kind, sensor.unit, KINDS[sensor.kind].standard_unit)
    amounts["airflow"] = amounts.get("air_speed", np.nan) * (point.area or np.nan) if point.air_speed else point.airflow
    return Gases.of(times, amounts, over_range)


def _held(readings: Readings, times: np.ndarray, holds: int) -> tuple[np.ndarray, np.ndarray]:
    """Where sources disagree about one moment the highest governs: even more oxygen raises the ratios and the risk."""
    values = np.where(readings.measured, readings.values, np.nan)
    if np.array_equal(readings.times, times):  # as when all are logged together
        return values, readings.qualities == Quality.OVER_RANGE
    disagree = (np.diff(readings.times) == 0).any()
    order = np.lexsort((np.fmax(values, -np.inf), readings.times)) if disagree else np.arange(len(values))
    before = np.searchsorted(readings.times, times, "right") - 1
    is_current, rows = (before >= 0) & (times - readings.times[before] <= holds), order[before]
    return np.where(is_current, values[rows], np.nan), is_current & (readings.qualities[rows] == Quality.OVER_RANGE)


def _holds(point: SamplingPoint, found: Mapping[str, Readings]) -> dict[str, int]:
    # A few readings may lie either side of a gap.
    steps = {name: usual_step(readings.times) for name, readings in found.items() if len(readings) > 20}
    return {name: store.holds_for(each, steps.get(name) or each.last_step) for name, each in point.sensors.items()}
