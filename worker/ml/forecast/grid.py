"""Readings at any pace, on one regular clock. A cell holds what was read up to and including its own time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from minesafety.epoch import MINUTE
from worker.ml.forecast.cleaning import find_spikes

LEADS = (5, 10, 15, 20)  # minutes
HORIZON = LEADS[-1] * MINUTE
STEPS = tuple(minutes * MINUTE for minutes in (1, 2, 4, 5))  # those that divide the horizon
SPIKE_WIDTH = 8 * MINUTE
OVERDUE = 1.75  # times the interval before the last reading


def choose_step(interval: float) -> int:
    """The finest step that readings `interval` ms apart fill, allowing for a logger that runs a little slow."""
    return next((step for step in STEPS if interval <= 1.1 * step), STEPS[-1])


def choose_phase(times: np.ndarray, step: int) -> int:
    """The moment within a step at which nearly all are read, or else the whole minute at which most are freshest."""
    offsets, counts = np.unique(times % step, return_counts=True)
    if counts.max(initial=0) > 0.9 * len(times):
        return int(offsets[counts.argmax()])
    minutes = -(-times // MINUTE) % (step // MINUTE)
    return int(np.bincount(minutes, minlength=1).argmax()) * MINUTE


def cell_ends(start: int, end: int, step: int, phase: int) -> np.ndarray:
    """From `start` up to but not including `end`."""
    return np.arange(start + (phase - start) % step, end, step)


def to_cells(times: np.ndarray, values: np.ndarray, ends: np.ndarray, step: int, hold: int | None = None) -> np.ndarray:
    """The mean and the peak of each cell, as two rows. `values` is NaN where a reading is not to be trusted.

    An empty cell repeats the last reading for up to `hold` ms or, without that, until the next is overdue. A cell
    that ends on an untrusted reading has no mean, so nothing is forecast from a sensor that has just failed.
    """
    cells = np.full((2, len(ends)), np.nan, np.float32)
    if not len(times) or not len(ends):
        return cells
    edges: np.ndarray = np.searchsorted(times, np.append(ends[0] - step, ends), side="right")
    newest = np.maximum(edges[1:] - 1, 0)
    pace = np.minimum(times[newest] - times[np.maximum(newest - 1, 0)], STEPS[-1])
    held = (edges[1:] > 0) & (ends - times[newest] <= (hold or OVERDUE * pace))
    cells[:, held] = values[newest[held]]
    if (filled := np.diff(edges) > 0).any():
        inside, starts = values[: edges[-1]], edges[:-1][filled]
        trusted = ~np.isnan(inside)
        means = np.add.reduceat(np.where(trusted, inside, 0), starts) / np.add.reduceat(trusted, starts).clip(1)
        cells[0, filled] = np.where(trusted[newest[filled]], means, np.nan)
        cells[1, filled] = np.fmax.reduceat(inside, starts)
    return cells


@dataclass(frozen=True)
class Grid:
    keys: Sequence[str]  # one for each row
    is_methane: np.ndarray  # methane is in % by volume
    times: np.ndarray  # ms UTC
    step: int
    zone: str  # shifts keep to the mine's own clock
    means: np.ndarray  # (sensors, times); NaN where nothing is known
    peaks: np.ndarray
    neighbours: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by key, where a site has recorded them

    @classmethod
    def of_table(cls, table: pd.DataFrame, methane: Sequence[str], zone: str = "UTC") -> "Grid":
        """From a column of readings for each sensor, indexed by sorted times in UTC."""
        times = pd.DatetimeIndex(table.index).as_unit("ms").to_numpy().astype(np.int64)
        step = choose_step(float(np.median(np.diff(times))))
        ends = cell_ends(times[0], times[-1] + 1, step, choose_phase(times, step))
        cells = np.stack([to_cells(times, table[name].to_numpy(float), ends, step) for name in table], axis=1)
        return cls(list(table), np.isin(list(table), methane), ends, step, zone, *cells)

    def cells(self, duration: int) -> int:
        return -(-duration // self.step)

    def part(self, start: int, stop: int) -> "Grid":
        span = slice(max(0, start), stop)
        return replace(self, times=self.times[span], means=self.means[:, span], peaks=self.peaks[:, span])

    @property
    def spike_lag(self) -> int:
        """How many later cells it takes to know that a cell was part of a spike."""
        return self.cells(SPIKE_WIDTH) + 1

    @cached_property
    def spikes(self) -> np.ndarray:
        return find_spikes(self.means, self.cells(SPIKE_WIDTH)) & self.is_methane[:, None]

    @cached_property
    def calm(self) -> np.ndarray:
        """The means without spikes. This looks `spike_lag` cells ahead."""
        return np.where(self.spikes, np.float32("nan"), self.means)

    @cached_property
    def day_fraction(self) -> np.ndarray:
        local = pd.to_datetime(self.times, unit="ms", utc=True).tz_convert(self.zone)
        return np.asarray(local.hour * 60 + local.minute) / 1440
