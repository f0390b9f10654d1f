"""Curves of any length and sampling onto an even grid, without losing the peak."""

import numpy as np
from scipy.interpolate import CubicSpline

from worker.ml.curves.curve import Curve


def spline(curve: Curve, length: int) -> np.ndarray:
    """Equation 2, held between each pair of readings because a cubic overshoots at a step."""
    if len(curve) < 2:
        return np.full(length, curve.values[0])
    grid = np.linspace(curve.times[0], curve.times[-1], length)
    after = np.clip(np.searchsorted(curve.times, grid), 1, len(curve) - 1)
    pair = curve.values[[after - 1, after]]
    return _with_extremes(np.clip(CubicSpline(curve.times, curve.values)(grid), pair.min(0), pair.max(0)), curve)


def stretch(curve: Curve, length: int) -> np.ndarray:
    """Straight lines between readings, averaged where several readings share a grid point."""
    each = -(-len(curve) // length)
    grid = np.linspace(curve.times[0], curve.times[-1], length * each)
    return _with_extremes(np.interp(grid, curve.times, curve.values).reshape(length, each).mean(1), curve)


def _with_extremes(even: np.ndarray, curve: Curve) -> np.ndarray:
    for index in (curve.values.argmin(), curve.values.argmax()):  # the peak last, so that it wins a shared point
        share = (curve.times[index] - curve.times[0]) / (curve.duration or 1.0)
        even[round(share * (len(even) - 1))] = curve.values[index]
    return even


def standardised(values: np.ndarray) -> np.ndarray:
    spread = values.std()
    return (values - values.mean()) / spread if spread > 1e-9 * np.abs(values).max() else np.zeros_like(values)


def excursion(curve: Curve) -> Curve:
    """The part that stands clear of the baseline, with a little of the baseline on each side."""
    base = np.quantile(curve.values, 0.1)
    raised = np.flatnonzero(curve.values >= base + 0.25 * (curve.values.max() - base))
    margin = 2 + (raised[-1] - raised[0]) // 3
    part = slice(max(raised[0] - margin, 0), raised[-1] + margin + 1)
    return Curve(curve.times[part], curve.values[part])
