"""Keeping the 90% band honest, by adaptive conformal inference (Gibbs and Candès, 2021).

Each sensor has a stretch for each lead. A miss widens its band, and a hit narrows it by a ninth as much.
"""

import numpy as np

from worker.ml.forecast.grid import HORIZON, MINUTE

COVERAGE = 0.9
RATE = 0.004  # change in log stretch for each minute of misses
LIMITS = (0.6, 4.0)  # the floor keeps a flat night from leaving the band too narrow for the morning


def needed_stretch(actual: np.ndarray, forecast: np.ndarray, below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """The least stretch at which the band holds `actual`; NaN where that is unknown."""
    return np.maximum((forecast - actual) / below, (actual - forecast) / above)


def calibrate(needed: np.ndarray) -> np.ndarray:
    return np.quantile(needed, COVERAGE, axis=0).clip(*LIMITS).astype(np.float32)


def adapt(stretch: np.ndarray, missed: np.ndarray, step: int) -> np.ndarray:
    """`missed` is 1, 0, or NaN where no outcome is known."""
    return (stretch * np.exp(RATE * step / MINUTE * np.nan_to_num(missed - (1 - COVERAGE)))).clip(*LIMITS)


class Replay:
    """The stretches that a live system would have had, learning of each outcome only once its horizon has passed."""

    def __init__(self, start: np.ndarray, step: int) -> None:
        self.stretch, self.step = start, step
        self.pending = [np.full(start.shape, np.nan)] * (HORIZON // step)

    def through(self, needed: np.ndarray) -> np.ndarray:
        """For consecutive cells, shaped (cells, sensors, leads). The next call carries on from the last cell."""
        stretches = np.empty_like(needed)
        for cell, need in enumerate(needed):
            stretches[cell] = self.stretch = adapt(self.stretch, self.pending.pop(0), self.step)
            self.pending.append(np.where(np.isnan(need), np.nan, need > self.stretch))
        return stretches
