"""Keeping each sensor's latest reading up to date as live batches arrive, in two statements for any number of them."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import QuerySet

from apps.sensors.models import Sensor
from apps.sensors.readings import CLOCK_ERROR, Quality
from apps.sensors.store.batch import Batch
from apps.sensors.store.reading import RECENT, latest_at
from minesafety.bulk import JsonList, as_standard_json, update_rows
from minesafety.statements import Statement

FIELDS = ("first_time", "last_time", "last_value", "last_quality", "last_step", "fed_from", "fed_by")
FLAGS = {"was_faulty": Quality.BAD, "was_over_range": Quality.OVER_RANGE}
READ = (*FIELDS, *FLAGS, "version", "is_staged")
JUST_NOW = 30_000  # ms
Columns = dict[str, np.ndarray]  # by field: a float for each sensor, with NaN for none


@dataclass(frozen=True)
class Latest:
    ids: np.ndarray
    columns: Columns

    @classmethod
    def of(cls, site_id: int) -> "Latest":
        """For all of the site's sensors, by id."""
        ids, *columns = map(_numbers, _as_lists.rows(site_id)[0])
        return cls(ids.astype(np.int64), dict(zip(READ, columns, strict=True)))[np.argsort(ids)]

    def __getitem__(self, kept: np.ndarray) -> "Latest":
        return Latest(self.ids[kept], {name: column[kept] for name, column in self.columns.items()})

    def advance(self, batch: Batch, feed: int | None, now: int) -> None:
        """After storing the batch, which has readings of each of these sensors in turn, in the sensors' units.

        A stored reading dated in the future gives way to the batch's, or it would hide every true one.
        """
        old, times, last = self.columns, batch.readings.times, batch.readings[batch.lasts]
        known = np.where(old["last_time"] > np.maximum(now + CLOCK_ERROR, last.times), np.nan, old["last_time"])
        is_newer, is_late = ~(last.times <= known), last.times < known
        new = {
            "first_time": np.fmin(old["first_time"], times[batch.starts]),
            "last_time": np.where(is_newer, last.times, known),
            "last_value": np.where(is_newer, last.values, old["last_value"]),
            "last_quality": np.where(is_newer, last.qualities, old["last_quality"]),
            "last_step": _next_steps(batch, known, old["last_step"], is_newer),
            "fed_from": np.fmin(old["fed_from"], times[batch.starts]),
            # Back-filling through another feed leaves a sensor with the one that keeps it current.
            "fed_by": np.where(is_late & ~np.isnan(old["fed_by"]), old["fed_by"], np.nan if feed is None else feed),
        }
        # A batch that is sent again later, or fills an old gap, tells of no new failure.
        is_news = ~(times <= batch.spread(known)) | (times > now - JUST_NOW)
        for name, quality in FLAGS.items():
            new[name] = old[name].copy()
            new[name][np.logical_or.reduceat(is_news & (batch.readings.qualities == quality), batch.starts)] = 1
        changed = {name: column for name, column in new.items() if not _same(column, old[name]).all()}
        update_rows(Sensor, self.ids.tolist(), {name: _plain(name, column) for name, column in changed.items()})
        repeated = _same(last.values, new["last_value"]) & (last.qualities == new["last_quality"])
        doubled = (batch.lasts > batch.starts) & (times[batch.lasts - 1] == last.times)
        self._settle_ties(self.ids[~is_late & (doubled | ~repeated)].tolist())

    def _settle_ties(self, ids: list[int]) -> None:
        """Where readings disagree about the latest moment, the sensor's limits say which governs."""
        for sensor in Sensor.with_staged.filter(pk__in=ids) if ids else ():
            Sensor.with_staged.filter(pk=sensor.pk).update(**latest_at(sensor, sensor.last_time or 0))


@Statement
def _as_lists(site_id: int) -> QuerySet[Sensor, Any]:
    return Sensor.with_staged.filter(site=site_id).order_by().values_list(*map(JsonList, ("pk", *READ)))


@lru_cache(maxsize=64)  # most columns stay the same from one batch to the next
def _numbers(text: str | None) -> np.ndarray:
    return np.array(json.loads(as_standard_json(text)), float)


def _next_steps(batch: Batch, known: np.ndarray, usual: np.ndarray, is_newer: np.ndarray) -> np.ndarray:
    seen, counts = _median_steps(batch, known)
    # One late reading must not make silence look usual, so a few readings move the step only by degrees.
    gradual = np.clip(seen, np.floor(usual / 1.1), np.ceil(usual * 1.1))
    steps = np.where(np.isnan(usual) | (counts >= RECENT), seen, gradual)
    return np.where((counts > 0) & (is_newer | np.isnan(usual)), steps, usual)


def _median_steps(batch: Batch, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each sensor: the median time between its readings, from its last known one on, and of how many."""
    times = batch.readings.times
    steps = np.diff(times, prepend=0).astype(float)
    steps[batch.starts] = np.abs(times[batch.starts] - known)
    steps[steps == 0] = np.nan
    counts = np.add.reduceat(~np.isnan(steps), batch.starts, dtype=np.int64)
    in_order = steps[np.lexsort((steps, batch.owners))]  # NaN sorts last
    return in_order[batch.starts + np.maximum(counts - 1, 0) // 2], counts


def _same(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one == other) | (np.isnan(one) & np.isnan(other))


def _plain(name: str, column: np.ndarray) -> list[float | None]:
    numbers = (column if name == "last_value" else np.nan_to_num(column).astype(np.int64)).astype(object)
    numbers[np.isnan(column)] = None
    return numbers.tolist()
