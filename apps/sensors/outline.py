"""Thinning readings for a chart without losing a peak."""

import numpy as np

from apps.sensors.readings import Quality, Readings


def bucket_width(span: int, most_buckets: int) -> int:
    """A power of two, so that buckets of different widths nest and an outline can be thinned again exactly."""
    return 1 << max(span // most_buckets, 0).bit_length()


def outline(readings: Readings, width: int) -> Readings:
    """Of sorted readings: the lowest and highest of each quality in each bucket of `width` ms, and both ends."""
    if len(readings) < 3:
        return readings
    blank = np.isnan(readings.values)
    if readings.qualities.any() or blank.any():
        groups = [np.flatnonzero((readings.qualities == quality) & ~blank) for quality in Quality]
        kept = [rows[_extremes(readings.times[rows], readings.values[rows], width)] for rows in groups if len(rows)]
        groups = [np.flatnonzero((readings.qualities == quality) & blank) for quality in Quality]
        kept += [rows[_bucket_starts(readings.times[rows], width)] for rows in groups if len(rows)]
    else:
        kept = [_extremes(readings.times, readings.values, width)]
    return readings[np.unique(np.concatenate([*kept, np.array([0, len(readings) - 1])]))]


def first_maxima(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each stretch of `values` that begins at one of `starts`, the index at which it first peaks."""
    peaks = np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(values)))
    at_peak = np.flatnonzero(values == peaks)
    return at_peak[np.searchsorted(at_peak, starts)]


def _bucket_starts(times: np.ndarray, width: int) -> np.ndarray:
    edges = np.arange(times[0] // width, times[-1] // width + 1) * width
    return np.unique(np.searchsorted(times, edges))


def _extremes(times: np.ndarray, values: np.ndarray, width: int) -> np.ndarray:
    starts = _bucket_starts(times, width)
    return np.concatenate([first_maxima(values, starts), first_maxima(-values, starts)])
