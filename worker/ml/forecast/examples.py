"""Windows paired with what happened next."""

from dataclasses import dataclass

import numpy as np

from minesafety.epoch import DAY, MINUTE
from worker.ml.forecast.grid import HORIZON, LEADS, Grid
from worker.ml.forecast.selection import NOBODY
from worker.ml.forecast.windows import WindowCutter, Windows

HALF_LIFE = 20 * DAY  # of an example's weight, since a face advances into different ground
DROPPED_NEIGHBOURS = 0.04  # the share hidden in training, so that a model learns to do without any of them


@dataclass(frozen=True)
class Examples:
    windows: Windows
    origin: np.ndarray  # (n,) cell of the grid
    change: np.ndarray  # (n, leads) in units of the window's scale
    rise: np.ndarray  # (n, leads) from now to the peak up to each lead, in the same units
    weight: np.ndarray  # (n,) with a mean of 1

    def __len__(self) -> int:
        return len(self.origin)

    def __getitem__(self, rows: slice | np.ndarray) -> "Examples":
        return Examples(self.windows[rows], self.origin[rows], self.change[rows], self.rise[rows], self.weight[rows])

    @property
    def actual(self) -> np.ndarray:
        return self.windows.now[:, None] + self.change * self.windows.scale[:, None]

    def relative_loss(self, predicted: np.ndarray) -> float:
        """The mean squared error in % CH4, over all leads, divided by that of no change."""
        scale = self.windows.scale[:, None]
        error, no_change = (np.mean((miss * scale) ** 2) + 1e-12 for miss in (predicted - self.change, self.change))
        return float(error / no_change)


def outcomes(means: np.ndarray, peaks: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """From the cells that follow each origin, shaped (..., cells): the value at each lead and the peak up to it."""
    position = np.array(LEADS) * MINUTE / step - 1
    before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
    share = (position - before).astype(np.float32)
    values = means[..., before] * (1 - share) + means[..., after] * share
    return values, np.maximum(np.fmax.accumulate(peaks, axis=-1)[..., before], values)


def usable(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """(rows, times): origins with a value now and throughout the horizon, and no spike among them."""
    ahead = grid.cells(HORIZON)
    known = np.pad(~np.isnan(grid.calm[rows]), ((0, 0), (0, ahead)))
    return np.logical_and.reduce([known[:, shift : shift + len(grid.times)] for shift in range(ahead + 1)])


def to_score(cutter: WindowCutter, start: int, stop: int, most: int) -> Examples:
    """An even sample of the origins whose horizon lies within these cells, in time order."""
    targets, origins = _candidates(cutter, start, stop, most)
    return _examples(cutter, targets, origins, cutter.cut(targets, origins), np.ones(len(origins)))


def to_learn(cutter: WindowCutter, stop: int, most: int) -> Examples:
    """A sample of the origins before cell `stop` that favours gassy and recent hours, where errors matter most."""
    grid, layout, random = cutter.grid, cutter.layout, np.random.default_rng(0)
    targets, origins = _candidates(cutter, 0, stop, 10 * most)
    level = np.abs(grid.means[layout.targets[targets], origins]) + layout.floor
    recency = 0.5 ** ((stop - origins) * grid.step / HALF_LIFE)
    chance = np.minimum(1, most * level * recency / (level * recency).sum()) if len(level) > most else 1 + 0 * level
    kept = random.random(len(chance)) < chance
    windows = cutter.cut(targets[kept], origins[kept])
    visible = random.random(windows.alive.shape) > DROPPED_NEIGHBOURS
    visible[random.random(len(windows)) < DROPPED_NEIGHBOURS / 2] = False
    visible[:, 0] = True
    weight = windows.scale * recency[kept] / chance[kept]
    return _examples(cutter, targets[kept], origins[kept], windows.keeping(visible), weight)


def _candidates(cutter: WindowCutter, start: int, stop: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    grid, layout = cutter.grid, cutter.layout
    found = usable(grid, layout.targets)
    for neighbours in layout.channels.T[1:]:  # test gas at a neighbour would teach the model to ignore that sensor
        found &= ~grid.spikes[neighbours] | (neighbours == NOBODY)[:, None]
    found = found[:, start : max(start, stop - grid.cells(HORIZON))].T
    flat = np.flatnonzero(found)
    if len(flat) > most:
        flat = np.sort(np.random.default_rng(0).choice(flat, most, replace=False))
    origins, targets = np.divmod(flat, found.shape[1])
    return targets, origins + start


def _examples(
    cutter: WindowCutter, targets: np.ndarray, origins: np.ndarray, windows: Windows, weight: np.ndarray
) -> Examples:
    grid = cutter.grid
    later = cutter.layout.targets[targets, None], origins[:, None] + np.arange(1, grid.cells(HORIZON) + 1)
    change, rise = (
        (each - windows.now[:, None]) / windows.scale[:, None]
        for each in outcomes(grid.means[later], grid.peaks[later], grid.step)
    )
    return Examples(windows, origins, change, rise, (weight * len(weight) / weight.sum()).astype(np.float32))
