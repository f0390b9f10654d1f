"""Means, slopes and spreads over windows that end at a step, from running sums: any window costs the same."""

from functools import cached_property

import numpy as np


class History:
    """Each method gives (step, window, channel), NaN where the window is empty, and reads nothing after the step."""

    def __init__(self, values: np.ndarray, steps: np.ndarray) -> None:
        """A row of `values` is either whole or all NaN."""
        self.known = ~np.isnan(values).all(1, keepdims=True)
        self.values, self.ends = np.where(self.known, values, 0), steps[:, None] + 1
        self.counts, self.sums = _running(self.known), _running(self.values)

    def between(self, nearest: np.ndarray, furthest: np.ndarray) -> np.ndarray:
        """The mean from `furthest` steps back to `nearest` steps back."""
        return self._mean(self.sums, self.ends - furthest, self.ends - nearest)

    def means(self, windows: np.ndarray) -> np.ndarray:
        return self.between(0 * windows, windows)

    def first(self, count: int) -> np.ndarray:
        """The mean of the first `count` steps that have readings."""
        reached = np.searchsorted(self.counts[:, 0], count).item()
        return self._mean(self.sums, 0 * self.ends, np.minimum(self.ends, reached))

    def spreads(self, windows: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(self._trailing(self.values**2, windows) - self.means(windows) ** 2, 0))

    def rises(self, windows: np.ndarray) -> np.ndarray:
        """How far the least-squares line climbs across the readings of the window."""
        middle = self._trailing(self._times, windows)
        variance = np.maximum(self._trailing(self._times**2, windows) - middle**2, 0.25)
        together = self._trailing(self._times * self.values, windows) - middle * self.means(windows)
        return together * np.sqrt(12 / variance)

    @cached_property
    def _times(self) -> np.ndarray:
        return np.arange(len(self.values), dtype=float)[:, None] * self.known

    def _trailing(self, values: np.ndarray, windows: np.ndarray) -> np.ndarray:
        return self._mean(_running(values), self.ends - windows, self.ends)

    def _mean(self, sums: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        start, stop = np.maximum(start, 0), np.maximum(stop, 0)
        count = self.counts[stop] - self.counts[start]
        return (sums[stop] - sums[start]) / np.where(count > 0, count, np.nan)


def _running(values: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=sums[1:])
    return sums
