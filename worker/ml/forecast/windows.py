"""What a model sees at one origin for one target: nothing later than the origin, and all relative to the present.

Predicting the change, in units of the recent level, lets a model trained on a quiet face forecast a gassy one.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from minesafety.epoch import HOUR, MINUTE
from worker.ml.forecast.cleaning import SPIKE_HEIGHT, ended_spikes, fill_gaps
from worker.ml.forecast.grid import SPIKE_WIDTH, Grid
from worker.ml.forecast.selection import NOBODY, Layout

WINDOW = 2 * HOUR
PAST_HOURS = (5, 23)  # whole hours that end within the window, which with it cover a shift and a day
MEMORY = (PAST_HOURS[-1] + 3) * HOUR  # no older reading affects a forecast
TOKENS, FINE_TOKENS = 24, 12
SILENCE = 10 * MINUTE  # a neighbour silent for this long is dead
BATCH = 8192


@dataclass(frozen=True)
class Windows:
    target: np.ndarray  # (n,) row of the layout
    now: np.ndarray  # (n,) % CH4
    scale: np.ndarray  # (n,) % CH4
    sequence: np.ndarray  # (n, TOKENS, channels) each channel less its newest value; zero for a dead one
    present: np.ndarray  # (n, channels, 5) whether it is alive, its level against the target's, and its traits
    past: np.ndarray  # (n, channels, 6) the mean, low and high of the last shift and day, less its newest value
    clock: np.ndarray  # (n, 8) harmonics of the time of day

    def __len__(self) -> int:
        return len(self.now)

    def __getitem__(self, rows: slice | np.ndarray) -> "Windows":
        return Windows(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, parts: list["Windows"]) -> "Windows":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def alive(self) -> np.ndarray:
        return self.present[:, :, 0] > 0

    def keeping(self, channels: np.ndarray) -> "Windows":
        """As if the channels that are False in `channels`, shaped (channels,) or (n, channels), were dead."""
        return replace(
            self,
            sequence=self.sequence * channels[..., None, :],
            present=self.present * channels[..., None],
            past=self.past * channels[..., None],
        )

    @cached_property
    def context(self) -> np.ndarray:
        """All but the sequence, as one row each."""
        return _side_by_side(self.present, self.past, self.clock)

    @cached_property
    def table(self) -> np.ndarray:
        """Everything as one row each, for the learners that know no sequences."""
        sequence = self.sequence
        moves = np.diff(sequence[:, -FINE_TOKENS:], axis=1)
        shape = sequence.std(axis=1), sequence.min(axis=1), sequence.max(axis=1), np.abs(moves).mean(axis=1)
        return _side_by_side(sequence[:, :-1], moves[:, :-1], *shape, self.context)


class WindowCutter:
    def __init__(self, grid: Grid, layout: Layout) -> None:
        self.grid, self.layout = grid, layout
        length = grid.cells(WINDOW)
        self.calm, self.raw = _trailing(grid.calm, length), _trailing(grid.means, grid.spike_lag)
        self.pooling = _pooling(length)
        # Hours count from the grid's first, and a cell belongs to the hour in which it ends.
        self.hour = (grid.times - 1) // HOUR - (grid.times[0] - 1) // HOUR
        self.past = _past_hours(grid.calm, self.hour)

    def cut(self, targets: np.ndarray, origins: np.ndarray) -> Windows:
        """A window for each pair of a layout row and a grid cell. The target must have a value in that cell."""
        starts = range(0, max(1, len(targets)), BATCH)
        return Windows.join([self._cut(targets[at : at + BATCH], origins[at : at + BATCH]) for at in starts])

    def last_hour(self, targets: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """The target's peak in each cell of the hour up to each origin, with nothing cleaned away."""
        cells = origins[:, None] + np.arange(1 - self.grid.cells(HOUR), 1)
        return np.where(cells < 0, np.nan, self.grid.peaks[self.layout.targets[targets, None], cells.clip(0)])

    def _cut(self, targets: np.ndarray, origins: np.ndarray) -> Windows:
        grid, layout = self.grid, self.layout
        channels = layout.channels[targets]
        cells, alive = self._cells(channels, origins)
        newest = cells[:, :, -1:]
        now, scale = newest[:, 0, 0], np.abs(cells[:, 0].mean(axis=1)) + layout.floor
        is_methane = grid.is_methane[channels]
        unit = np.where(is_methane, scale[:, None], layout.spreads[channels])[..., None]
        tokens = (cells - newest) @ self.pooling / unit
        level = np.where(is_methane, newest[..., 0] - now[:, None], 0) / scale[:, None]
        level[:, 0] = now / scale * layout.knows_habits
        present = np.dstack([alive, level, layout.traits[targets]]).astype(np.float32)
        past = (self._past(channels, origins, cells) - newest) / unit * layout.knows_habits
        angle = 2 * np.pi * grid.day_fraction[origins, None] * np.arange(1, 5)
        clock = np.hstack([np.sin(angle), np.cos(angle)]).astype(np.float32) * layout.knows_habits
        return Windows(targets, now, scale, tokens.transpose(0, 2, 1), present, past, clock).keeping(alive)

    def _cells(self, channels: np.ndarray, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        grid, cells = self.grid, self.calm[channels, origins[:, None]]
        # The grid judged the newest cells by later ones, so they are judged again without those.
        cells[..., -grid.spike_lag :] = raw = self.raw[channels, origins[:, None]]
        fallen = grid.is_methane[channels] & (np.fmax.reduce(raw, axis=-1) > raw[..., -1] + SPIKE_HEIGHT)
        cells[fallen] = np.where(ended_spikes(cells[fallen], grid.cells(SPIKE_WIDTH)), np.nan, cells[fallen])
        missing = np.isnan(cells)
        alive = (channels != NOBODY) & ~missing[..., -grid.cells(SILENCE) :].all(axis=-1)
        cells[~alive] = 0
        if (gappy := alive & missing.any(axis=-1)).any():
            cells[gappy] = fill_gaps(cells[gappy])
        return cells, alive

    def _past(self, channels: np.ndarray, origins: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Where the earlier hours are missing, the window stands in for them."""
        means, lows, highs = self.past[:, channels, self.hour[origins, None]]
        means = np.where(np.isnan(means), cells.mean(axis=-1, keepdims=True), means)
        lows = np.fmin(lows, cells.min(axis=-1, keepdims=True))
        return np.dstack([means, lows, np.fmax(highs, cells.max(axis=-1, keepdims=True))])


def _side_by_side(*parts: np.ndarray) -> np.ndarray:
    return np.hstack([part.reshape(len(part), int(np.prod(part.shape[1:]))) for part in parts])


def _trailing(series: np.ndarray, length: int) -> np.ndarray:
    """(sensors, times, length): the cells that end at each time."""
    return sliding_window_view(np.pad(series, ((0, 0), (length - 1, 0)), constant_values=np.nan), length, axis=1)


def _pooling(length: int) -> np.ndarray:
    """(length, TOKENS): the newest cells stay as they are, and older ones are averaged in ever wider blocks."""
    coarse = np.linspace(0, 1, TOKENS - FINE_TOKENS + 1)
    widths = np.r_[np.ones(FINE_TOKENS, int), 1 + np.diff(np.round((length - TOKENS) * coarse**2)).astype(int)][::-1]
    return np.repeat(np.eye(TOKENS) / widths, widths, axis=0).astype(np.float32)


def _past_hours(calm: np.ndarray, hour: np.ndarray) -> np.ndarray:
    """(mean, low or high; sensors; hours; spans) over the whole hours before the previous one."""
    starts = np.flatnonzero(np.diff(hour, prepend=-1))
    count = np.add.reduceat(~np.isnan(calm), starts, axis=1, dtype=np.float32)
    hourly = {
        "mean": np.add.reduceat(np.nan_to_num(calm), starts, axis=1) / np.where(count > 0, count, np.nan),
        "min": np.fmin.reduceat(calm, starts, axis=1),
        "max": np.fmax.reduceat(calm, starts, axis=1),
    }
    spans = [
        np.dstack([pd.DataFrame(values.T).shift(2).rolling(hours, min_periods=1).agg(how).T for hours in PAST_HOURS])
        for how, values in hourly.items()
    ]
    return np.stack(spans).astype(np.float32)
