"""Keeping the 90% band honest, by adaptive conformal inference (Gibbs and Candès, 2021).

Validation sets a stretch for each lead. Each sensor then has a widening of its own on top: a miss at 20 minutes
raises it, and a hit lowers it by a ninth as much.
"""

import numpy as np

from minesafety.epoch import MINUTE
from worker.ml.forecast.grid import HORIZON

COVERAGE = 0.9
RATE = 0.004  # change in log widening for each minute of misses
LIMITS = (0.5, 4.0)  # the floor keeps a flat night from leaving the band too narrow for the morning


def needed_stretch(actual: np.ndarray, forecast: np.ndarray, below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """The least stretch at which the band holds `actual`; NaN where that is unknown."""
    return np.maximum((forecast - actual) / below, (actual - forecast) / above)


def calibrate(needed: np.ndarray) -> np.ndarray:
    return np.quantile(needed, COVERAGE, axis=0).clip(1, LIMITS[1]).astype(np.float32)


def adapt(widening: np.ndarray, missed: np.ndarray, step: int) -> np.ndarray:
    """`missed` is 1, 0, or NaN where no outcome is known."""
    return np.clip(widening * np.exp(RATE * step / MINUTE * np.nan_to_num(missed - (1 - COVERAGE))), *LIMITS)


class Widening:
    """What a live system would have done, learning of each outcome only once its horizon has passed."""

    def __init__(self, sensors: int, step: int) -> None:
        self.now, self.step = np.ones(sensors), step
        self.pending = [np.full(sensors, np.nan)] * (HORIZON // step)

    def through(self, needed: np.ndarray) -> np.ndarray:
        """For consecutive cells, shaped (cells, sensors). The next call carries on from the last cell."""
        widenings = np.empty_like(needed)
        for cell, need in enumerate(needed):
            widenings[cell] = self.now = adapt(self.now, self.pending.pop(0), self.step)
            self.pending.append(np.where(np.isnan(need), np.nan, need > self.now))
        return widenings
