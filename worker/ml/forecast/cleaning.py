"""What is done to readings on their way into a model. The stored readings never change."""

import numpy as np
import pywt
from scipy import ndimage

SPIKE_HEIGHT = 0.3  # % CH4 above its surroundings; test gas is about 2%
SMOOTHING = 0.3  # Brown's alpha
TREND_CELLS = 3  # a parabola is followed this far into a gap and then held, since it soon runs away


def find_spikes(series: np.ndarray, width: int) -> np.ndarray:
    """Cells in or beside a peak that more than doubles the level and lasts at most `width` cells, as test gas does."""
    known = np.where(np.isnan(series), np.inf, series)
    level = ndimage.grey_opening(known, size=(1, width + 1), mode="constant", cval=np.inf)
    return ndimage.maximum_filter1d(series > level + np.maximum(SPIKE_HEIGHT, level), 3, axis=1)


def ended_spikes(windows: np.ndarray, width: int) -> np.ndarray:
    """The spikes that are over by each row's last cell. One that is still under way may be real gas."""
    spikes = find_spikes(np.pad(windows, ((0, 0), (0, width)), mode="edge"), width)[:, :-width]
    spikes[:, -1] = False
    return spikes


def fill_gaps(windows: np.ndarray) -> np.ndarray:
    """Fill each row's gaps from its own earlier cells, by Brown's third-order exponential smoothing.

    A leading gap takes the first value, and a row with no value stays empty.
    """
    known = ~np.isnan(windows)
    filled = windows.T.copy()
    lowest, highest = np.fmin.reduce(windows, axis=1), np.fmax.reduce(windows, axis=1)
    first = second = third = np.take_along_axis(windows, known.argmax(axis=1)[:, None], axis=1)[:, 0]
    gap = np.zeros(len(windows), windows.dtype)
    for cell, seen in zip(filled, known.T, strict=True):
        gap = np.where(seen, 0, gap + 1)
        guess = _brown(first, second, third, np.minimum(gap, TREND_CELLS))
        cell[:] = np.where(seen, cell, guess.clip(lowest, highest))
        rate = seen * np.float32(SMOOTHING)
        first = first + rate * (cell - first)
        second = second + rate * (first - second)
        third = third + rate * (second - third)
    return filled.T


def _brown(first: np.ndarray, second: np.ndarray, third: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    a = SMOOTHING
    level = 3 * first - 3 * second + third
    slope = a / (2 * (1 - a) ** 2) * ((6 - 5 * a) * first - (10 - 8 * a) * second + (4 - 3 * a) * third)
    bend = (a / (1 - a)) ** 2 * (first - 2 * second + third)
    return level + slope * ahead + bend * ahead**2 / 2


def denoise(windows: np.ndarray, strength: float) -> np.ndarray:
    """Wavelet shrinkage along axis 1, each window alone. A `strength` of 1 is Donoho's universal threshold."""
    if not strength:
        return windows
    length = windows.shape[1]
    coarse, *details = pywt.wavedec(windows, "db2", level=2, axis=1)
    noise = np.median(np.abs(details[-1]), axis=1, keepdims=True) / 0.6745
    threshold = strength * noise * float(np.sqrt(2 * np.log(length)))
    shrunk = [detail - detail.clip(-threshold, threshold) for detail in details]
    return pywt.waverec([coarse, *shrunk], "db2", axis=1)[:, :length]
