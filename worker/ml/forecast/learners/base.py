"""What every forecasting learner does, and the helpers that they share."""

import numpy as np

from worker.ml.contract import Monitor, Params
from worker.ml.forecast.examples import Examples
from worker.ml.forecast.windows import Windows

Arrays = dict[str, np.ndarray]
OUTLIER = 8  # typical changes; beyond this an error counts in proportion, not squared


class Learner:
    """Predicts the change at each lead, in units of the window's scale. All that it learns is in `arrays`."""

    def __init__(self, params: Params, arrays: Arrays | None = None) -> None:
        self.params = params
        self.arrays = arrays or {}

    def fit(self, training: Examples, validation: Examples, effort: float, seed: int, monitor: Monitor) -> None:
        raise NotImplementedError

    def catch_up(self, everything: Examples, seed: int, monitor: Monitor) -> None:
        """Once scored, learn from the held-out days too: they are the newest, and most like tomorrow."""
        raise NotImplementedError

    def predict(self, windows: Windows) -> np.ndarray:
        raise NotImplementedError


def typical(values: np.ndarray) -> np.ndarray:
    """The root mean square of each column, or 1 for a column of zeros."""
    size = np.sqrt(np.mean(np.square(values), axis=0, dtype=float))
    return np.where(size > 1e-9, size, 1).astype(np.float32)


def fit_scaler(values: np.ndarray) -> np.ndarray:
    centre = values.mean(axis=0, dtype=float).astype(np.float32)
    spread = np.where(np.ptp(values, axis=0) > 1e-6, typical(values - centre), 1)
    return np.stack([centre, spread])


def scaled(values: np.ndarray, scaler: np.ndarray) -> np.ndarray:
    """Standardised, with the tails drawn in so that one wild input cannot throw the forecast."""
    return 2 * np.arcsinh((values - scaler[0]) / (2 * scaler[1]))


def prefixed(arrays: Arrays, prefix: str) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(named: dict, prefix: str) -> dict:
    return {name.removeprefix(f"{prefix}."): value for name, value in named.items() if name.startswith(f"{prefix}.")}
