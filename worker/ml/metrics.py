"""Errors of a regression. A figure that is undefined is None, never zero."""

import numpy as np


def rmse(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(predicted - actual), dtype=float)))


def regression_errors(predicted: np.ndarray, actual: np.ndarray, near_zero: float) -> dict[str, float | None]:
    """MAE, RMSE, MAPE in % and R². MAPE leaves out values below `near_zero`, at which it has no meaning."""
    miss, size = np.abs(predicted - actual).astype(float), np.abs(actual)
    divisible = size >= near_zero
    return {
        "mae": float(miss.mean()),
        "rmse": rmse(predicted, actual),
        "mape": float(100 * np.mean(miss[divisible] / size[divisible])) if divisible.any() else None,
        "r2": float(1 - np.mean(miss**2) / np.var(actual, dtype=float)) if np.ptp(actual) > 0 else None,
    }
