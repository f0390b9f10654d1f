"""The cells of the last refresh, so that the next reads only what has arrived since, and not another day at 1 Hz."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
from django.db.models import Max

from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sites.models import Site
from apps.training.models import ModelVersion
from minesafety.epoch import HOUR
from worker.ml.forecast.forecaster import Forecaster
from worker.ml.forecast.grid import STEPS, Grid, cell_ends
from worker.tasks.forecast_data import read_grid, used_sensors

SPARE = HOUR  # kept before the start, since one sensor's origin may lie before the last refresh's
OVERLAP = 2 * STEPS[-1]  # longer than an empty cell repeats the last reading
_settings = attrgetter("pk", "tag", "kind", "unit", "hold_seconds", "calibration_spans")


class Memory:
    """Outside a revision readings are only ever added, and they then lie in a span that is new."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.grid: Grid | None = None
        self.revision: int | None = None
        self.seen: dict[int, tuple[tuple[Any, ...], set[Any]]] = {}  # by sensor: its settings and its spans

    def read(self, forecaster: Forecaster, start: int, end: int) -> Grid:
        """The same as `grid_for`."""
        sensors = used_sensors(self.site, forecaster)
        revision = self.site.revisions.exclude(published_at=None).aggregate(newest=Max("pk"))["newest"]
        # Before the readings, so that whatever arrives meanwhile is new at the next turn.
        spans = store.PUBLISHED.spans(sensors, start - 2 * SPARE)
        seen = {sensor.pk: (_settings(sensor), set(spans[sensor.pk])) for sensor in sensors}
        ends, old = cell_ends(start - SPARE, end, forecaster.step, forecaster.phase), self.grid
        if old and (revision, seen.keys()) == (self.revision, self.seen.keys()) and _covers(old, start):
            grid = _moved(old, ends[ends >= old.times[0]])
            self._renew(grid, {one: self._changed_from(one, *seen[one.pk], int(old.times[-1])) for one in sensors})
        else:
            grid = read_grid(self.site, forecaster.keys, sensors, ends, forecaster.step)
        self.grid, self.seen, self.revision = grid, seen, revision
        return grid.part(int(grid.times.searchsorted(start)), len(grid.times))

    def _changed_from(self, sensor: Sensor, settings: tuple[Any, ...], spans: set[Any], known_until: int) -> int:
        earlier_settings, earlier_spans = self.seen[sensor.pk]
        if settings != earlier_settings or sensor.hold_seconds:  # a value may hold from before any span that is watched
            return 0
        return min([known_until, *(span.first for span in spans - earlier_spans)])

    def _renew(self, grid: Grid, changed_from: dict[Sensor, int]) -> None:
        by_hour, whole = defaultdict(list), []
        for sensor, time in changed_from.items():
            by_hour[min(time, int(grid.times[-1])) // HOUR * HOUR].append(sensor)
        for time, sensors in by_hour.items():
            whole += self._read_into(grid, sensors, time) if time - OVERLAP > grid.times[0] else sensors
        if whole:
            self._read_into(grid, whole, int(grid.times[0]))

    def _read_into(self, grid: Grid, sensors: Sequence[Sensor], since: int) -> list[Sensor]:
        """Returns those that were silent just before, for which that does not settle how long a reading holds."""
        first, kept = grid.times.searchsorted([since - OVERLAP - grid.step, since])
        tags, row = [sensor.tag for sensor in sensors], {key: index for index, key in enumerate(grid.keys)}
        fresh, rows = read_grid(self.site, tags, sensors, grid.times[first:], grid.step), [row[tag] for tag in tags]
        grid.means[rows, kept:], grid.peaks[rows, kept:] = (
            fresh.means[:, kept - first :],
            fresh.peaks[:, kept - first :],
        )
        grid.is_methane[rows] = fresh.is_methane
        return [sensor for sensor, value in zip(sensors, fresh.means[:, 0], strict=True) if np.isnan(value)]


def memory_of(version: ModelVersion) -> Memory:
    return _memory(version, version.created_at, version.site.timezone)


@lru_cache(maxsize=16)
def _memory(version: ModelVersion, created_at: datetime, zone: str) -> Memory:
    return Memory(version.site)


def _covers(grid: Grid, time: int) -> bool:
    return grid.times[0] <= time <= grid.times[-1]


def _moved(grid: Grid, ends: np.ndarray) -> Grid:
    """A copy on other cells of the same clock, which start among its own."""
    kept = grid.part(*grid.times.searchsorted([ends[0], ends[-1] + 1]))
    room = [(0, 0), (0, len(ends) - len(kept.times))]
    means, peaks = (np.pad(cells, room, constant_values=np.nan) for cells in (kept.means, kept.peaks))
    return replace(grid, times=ends, is_methane=grid.is_methane.copy(), means=means, peaks=peaks)
