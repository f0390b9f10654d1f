"""The paper's seven statistics (equation 3), taken from the readings before any resampling."""

import numpy as np

from worker.ml.curves.curve import Curve
from worker.ml.curves.resample import standardised


def seven_statistics(curve: Curve) -> np.ndarray:
    """Maximum, mean, deviation and kurtosis of the values; mean, deviation and kurtosis of their absolute steps."""
    steps = np.abs(np.diff(curve.values)) if len(curve) > 1 else np.zeros(1)
    return np.array([curve.values.max(), *_moments(curve.values), *_moments(steps)])


def _moments(values: np.ndarray) -> tuple[float, float, float]:
    count = len(values)
    deviation = values.std(ddof=1) if count > 1 else 0.0
    # A flat curve standardises to zeros, so its kurtosis is 0 and not 0/0.
    kurtosis = (np.square(np.square(standardised(values)))).mean() * ((count - 1) / count) ** 2
    return float(values.mean()), float(deviation), float(kurtosis)


def compressed(values: np.ndarray) -> np.ndarray:
    """Logarithmic above a sensor's resolution and linear below, so that sizes of any sign compare by ratio."""
    return np.arcsinh(values / 1e-3)
