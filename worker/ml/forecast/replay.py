"""Forecasting from every step of the past, as if live."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from worker.ml.forecast.band import Widening, needed_stretch
from worker.ml.forecast.forecaster import Forecaster, Outlook
from worker.ml.forecast.grid import HORIZON, Grid
from worker.ml.forecast.windows import WindowCutter

ROWS_AT_ONCE = 16_000


@dataclass(frozen=True)
class Replayed:
    """One row for each forecast, in time order. Values are in % CH4."""

    origin: np.ndarray  # ms
    target: np.ndarray  # row of the layout
    outlook: Outlook


class Replay:
    """Give it consecutive periods, and the band adapts through them all."""

    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster
        self.widening = Widening(len(forecaster.layout.targets), forecaster.step)

    def over(self, grid: Grid, start: int, end: int) -> Iterator[Replayed]:
        """From each cell with `start` <= time < `end`, for each target that has a value there."""
        cutter = WindowCutter(grid, self.forecaster.layout)
        first, stop = np.searchsorted(grid.times, [start, end])
        series = grid.means[self.forecaster.layout.targets].T
        later = np.pad(series, ((0, grid.cells(HORIZON)), (0, 0)), constant_values=np.nan)[grid.cells(HORIZON) :]
        size = max(1, ROWS_AT_ONCE // series.shape[1])
        for at in range(first, stop, size):
            span = slice(at, min(at + size, stop))
            yield self._forecast(cutter, at, series[span], later[span])

    def _forecast(self, cutter: WindowCutter, first: int, now: np.ndarray, later: np.ndarray) -> Replayed:
        stretch = self.forecaster.stretch
        cells, targets = rows = np.nonzero(~np.isnan(now))
        outlook = self.forecaster.outlook(cutter.cut(targets, first + cells))
        needed = np.full(now.shape, np.nan)
        last_lead = (each[:, -1] for each in (outlook.forecast, outlook.below, outlook.above))
        needed[rows] = needed_stretch(later[rows], *last_lead) / stretch[-1]
        outlook = outlook.stretched(self.widening.through(needed)[rows][:, None] * stretch)
        outlook = outlook.heeding(cutter.last_hour(targets, first + cells), cutter.grid.step)
        return Replayed(cutter.grid.times[first + cells], targets, outlook)
