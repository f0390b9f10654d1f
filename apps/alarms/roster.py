"""What intake needs to know of a site's sensors, as arrays. It is kept until one of them is added or changed."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from apps.alarms.evaluation import quiet_band
from apps.sensors.models import Sensor
from apps.sensors.readings import EARLIEST, Quality, Readings
from apps.sensors.store import Batch, Latest, in_unit


class Roster:
    """Its methods take a batch, and the row here of each sensor that has readings in it."""

    def __init__(self, sensors: list[Sensor]) -> None:
        self._sensors = sensors
        self._rows = {sensor.tag: row for row, sensor in enumerate(sensors)}
        self._bands = np.array([quiet_band(sensor) for sensor in sensors], float).reshape(-1, 3)
        self._units = np.array([sensor.unit for sensor in sensors], object)
        self._calibrated_until = np.array([np.max(sensor.calibration_spans or EARLIEST) for sensor in sensors])

    def find(self, tags: Sequence[str]) -> np.ndarray:
        """Each tag's row, or -1."""
        return np.fromiter(map(self._rows.get, tags, repeat(-1)), np.int64, len(tags))

    def as_read(self, rows: np.ndarray, batch: Batch, unit: str) -> Batch:
        """As the store will give the readings back: in the sensors' units, and marked where in calibration mode."""
        differs = batch.readings.times[batch.starts] < self._calibrated_until[rows]
        if unit:
            differs |= self._units[rows] != unit
        if not differs.any():
            return batch
        values, qualities = batch.readings.values.copy(), batch.readings.qualities.copy()
        for row, start, last in zip(rows[differs], batch.starts[differs], batch.lasts[differs], strict=True):
            read = in_unit(self._sensors[row], unit, batch.readings[start : last + 1])
            values[start : last + 1], qualities[start : last + 1] = read.values, read.qualities
        return Batch(batch.owners, Readings(batch.readings.times, values, qualities))

    def may_raise(self, rows: np.ndarray, batch: Batch) -> np.ndarray:
        """For each sensor: whether a reading lies outside the band in which it can raise nothing."""
        readings, (low, high, since) = batch.readings, self._bands[batch.spread(rows)].T
        outside = (readings.values <= low) | (readings.values >= high) | (low > high) | (readings.times < since)
        return np.logical_or.reduceat(outside | (readings.qualities == Quality.OVER_RANGE), batch.starts)


_kept: dict[int, tuple[bytes, Roster]] = {}  # by site


def roster_of(site_id: int, latest: Latest) -> Roster:
    """With the rows of `latest`."""
    edition = latest.ids.tobytes() + latest.columns["version"].tobytes()
    kept = _kept.get(site_id)
    if kept is None or kept[0] != edition:
        sensors = {sensor.pk: sensor for sensor in Sensor.with_staged.filter(site=site_id).order_by()}
        kept = _kept[site_id] = edition, Roster([sensors[pk] for pk in latest.ids.tolist()])
    return kept[1]


def forget_roster(site_id: int) -> None:
    """A site that is fed for the first time may have the ids of one that was rolled back."""
    _kept.pop(site_id, None)
