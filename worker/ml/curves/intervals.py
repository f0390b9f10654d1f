"""Quantiles over halves, quarters, eighths and sixteenths of a curve, after QUANT (Dempster and others, 2024)."""

from itertools import pairwise

import numpy as np


def interval_quantiles(rows: np.ndarray, depth: int) -> np.ndarray:
    """For evenly resampled curves, their first and second differences and their spectra."""
    forms = (rows, np.diff(rows), np.diff(rows, 2), np.abs(np.fft.rfft(rows)))
    return np.hstack([_quantiles(form[:, a:b]) for form in forms for a, b in _intervals(form.shape[1], depth)])


def _intervals(length: int, depth: int) -> list[tuple[int, int]]:
    intervals = []
    for level in range(depth):
        parts = list(pairwise(np.linspace(0, length, 2**level + 1).astype(int)))
        shift = length // 2 ** (level + 1)
        intervals += parts + [(start + shift, end + shift) for start, end in parts[:-1]]
    return intervals


def _quantiles(part: np.ndarray) -> np.ndarray:
    width = part.shape[1]
    picked = np.sort(part)[:, np.linspace(0, width - 1, np.clip(width // 4, 2, 16)).round().astype(int)]
    picked[:, 1::2] -= part.mean(1, keepdims=True)
    return picked
