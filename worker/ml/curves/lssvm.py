"""The least-squares support vector machine (equations 6 to 9), one class against the rest."""

import numpy as np
from scipy.linalg import solve

from worker.ml.curves.method import Arrays


def squared_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    left, right = left.astype(np.float64), right.astype(np.float64)
    return np.maximum(np.square(left).sum(1)[:, None] + np.square(right).sum(1) - 2 * left @ right.T, 0)


def rbf(left: np.ndarray, right: np.ndarray, width: float) -> np.ndarray:
    """Equation 9."""
    return np.exp(squared_distances(left, right) / (-2 * width**2))


def multipliers(kernel: np.ndarray, targets: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """The α and b at which equation 7 is stationary: (K + I/γ)α + b = y, and the α sum to zero."""
    ones = np.ones((len(kernel), 1))
    solved = solve(kernel + np.eye(len(kernel)) / gamma, np.hstack([ones, targets]), assume_a="sym")
    intercept = solved[:, 1:].sum(0) / solved[:, 0].sum()
    return solved[:, 1:] - solved[:, :1] * intercept, intercept


def fit_rbf(features: np.ndarray, targets: np.ndarray, width: float, gamma: float) -> Arrays:
    return machine(features, *multipliers(rbf(features, features, width), targets, gamma))


def machine(support: np.ndarray, alpha: np.ndarray, intercept: np.ndarray) -> Arrays:
    return {"machine.support": support, "machine.alpha": alpha, "machine.intercept": intercept}


def decide(arrays: Arrays, features: np.ndarray, width: float) -> np.ndarray:
    """Equation 8."""
    return rbf(features, arrays["machine.support"], width) @ arrays["machine.alpha"] + arrays["machine.intercept"]
