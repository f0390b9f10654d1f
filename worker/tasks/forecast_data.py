"""Stored readings and models, in the form that forecasting takes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from apps.forecasts.units import to_standard
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.placements import Whereabouts
from apps.sensors.readings import EARLIEST, Readings
from apps.sites.models import Site
from apps.training.models import ModelVersion
from minesafety.epoch import DAY
from minesafety.refusal import Refusal
from worker.ml.forecast.forecaster import Forecaster
from worker.ml.forecast.grid import STEPS, Grid, cell_ends, choose_phase, choose_step, to_cells
from worker.tasks.model_files import load_fitted

# Training takes the newest days that fit all three.
LONGEST_HISTORY, MOST_CELLS, MOST_READINGS = 180 * DAY, 12_000_000, 300_000_000
SHORTEST_HISTORY = 2 * DAY
SENSOR_DAYS_PER_QUERY = 200
PHASE_CHUNKS, PHASE_READINGS = 8, 20_000  # the newest of each, which show when in a step the site is read
POSSIBLE_METHANE = (-0.5, 100)  # % CH4; beyond these a number is a logger's code for a fault


def training_grid(site: Site, until: int) -> Grid:
    sensors = list(site.sensors.filter(first_time__lt=until, is_retired=False))
    methane = [sensor for sensor in sensors if sensor.kind == "methane"]
    chunks = store.PUBLISHED.chunks_of(methane, EARLIEST, until).filter(step__isnull=False)
    spans = np.array(chunks.values_list("first_time", "last_time", "step", "sensor"), np.int64).reshape(-1, 4)
    if not len(spans):
        raise Refusal(
            f"{site} has no methane readings to train on{' before that time' if until < 2**60 else ''}. "
            "Import some, and check on the Sensors page that their kind is methane."
        )
    end = min(until, int(spans[:, 1].max()) + 1)
    spans = spans[spans[:, 1] >= min(end - LONGEST_HISTORY, spans[:, 1].max())]
    # The pace at which most of the history was read, however many readings a faster spell holds.
    interval = np.quantile(spans[:, 2], 0.5, weights=spans[:, 1] - spans[:, 0], method="inverted_cdf")
    step = choose_step(interval)
    affordable = min(LONGEST_HISTORY, MOST_CELLS * step // len(sensors), MOST_READINGS * interval // len(sensors))
    start = max(int(spans[:, 0].min()), end - max(int(affordable), SHORTEST_HISTORY))
    newest = spans[np.argsort(-spans[:, 1])[:PHASE_CHUNKS], 3]
    since = max(start, end - PHASE_READINGS * int(interval))
    recent = store.read_each([sensor for sensor in methane if sensor.pk in newest], since, end)
    phase = choose_phase(np.concatenate([readings.times for readings in recent]), step)
    if len(ends := cell_ends(start, end, step, phase)) == 0:
        raise Refusal("A forecast needs at least 12 hours of good methane readings.")
    grid = read_grid(site, [sensor.tag for sensor in sensors], sensors, ends, step)
    return replace(grid, neighbours=_recorded_neighbours(site, methane, end))


def _recorded_neighbours(site: Site, methane: Sequence[Sensor], time: int) -> dict[str, list[str]]:
    """For each methane sensor, the next one upwind and the next downwind. Correlation fills the other places."""
    places, found = Whereabouts(site), {}
    for sensor in methane:
        sides = (
            [other.tag for other in side if other.kind == "methane"] for side in places.neighbours(sensor.pk, time)
        )
        found[sensor.tag] = [side[0] for side in sides if side]
    return found


def read_grid(site: Site, keys: Sequence[str], sensors: Sequence[Sensor], ends: np.ndarray, step: int) -> Grid:
    """A row for each key. Those that are not among `sensors` stay empty, like dead ones."""
    cells = np.full((2, len(keys), len(ends)), np.nan, np.float32)
    row = {key: index for index, key in enumerate(keys)}
    reach = max([2 * STEPS[-1], *(1000 * (sensor.hold_seconds or 0) for sensor in sensors)])
    start, end = int(ends[0]) - step - reach, int(ends[-1]) + 1
    size = max(1, SENSOR_DAYS_PER_QUERY * DAY // (end - start))
    for some in (sensors[at : at + size] for at in range(0, len(sensors), size)):
        for sensor, readings in zip(some, store.read_each(some, start, end), strict=True):
            values = _trusted(sensor, readings)
            cells[:, row[sensor.tag]] = to_cells(readings.times, values, ends, step, 1000 * (sensor.hold_seconds or 0))
    is_methane = np.isin(keys, [sensor.tag for sensor in sensors if sensor.kind == "methane"])
    return Grid(keys, is_methane, ends, step, site.timezone, *cells)


def _trusted(sensor: Sensor, readings: Readings) -> np.ndarray:
    """In the standard unit, with NaN for the rest. Methane a little below zero is drift, and means none."""
    values = np.where(readings.measured, to_standard(sensor, readings.values), np.nan)
    if sensor.kind != "methane":
        return values
    return np.where(values == values.clip(*POSSIBLE_METHANE), values.clip(0), np.nan)


def grid_for(site: Site, forecaster: Forecaster, start: int, end: int) -> Grid:
    """What this model reads, from `start` up to but not including `end`."""
    ends = cell_ends(start, end, forecaster.step, forecaster.phase)
    return read_grid(site, forecaster.keys, used_sensors(site, forecaster), ends, forecaster.step)


def used_sensors(site: Site, forecaster: Forecaster) -> list[Sensor]:
    used = set(forecaster.used_keys)
    return [sensor for sensor in site.sensors.all() if sensor.tag in used]


def load_forecaster(version: ModelVersion) -> Forecaster:
    return _loaded(version, version.created_at)


@lru_cache(maxsize=16)
def _loaded(version: ModelVersion, created_at: object) -> Forecaster:
    """The time is in the key because a restored database may give an old number to another version."""
    fitted = load_fitted(version)
    return Forecaster.load(fitted.state, fitted.arrays)
