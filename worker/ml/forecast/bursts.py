"""Gas that comes in bursts. Models are blind to a brief spike once it ends, but test gas does not keep coming back."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from worker.ml.forecast.cleaning import SPIKE_HEIGHT, ended_spikes
from worker.ml.forecast.grid import LEADS, MINUTE, SPIKE_WIDTH
from worker.ml.forecast.spread import PEAK_LEVELS


def burst_peaks(recent: np.ndarray, step: int) -> np.ndarray:
    """Quantiles (n, leads, levels) of the peak, if each row of `recent` peaks carries on. Zero without two spikes."""
    quantiles = np.zeros((len(recent), len(LEADS), len(PEAK_LEVELS)), np.float32)
    rows = np.flatnonzero(np.fmax.reduce(recent, axis=1) > np.fmin.reduce(recent, axis=1) + SPIKE_HEIGHT)
    spikes = ended_spikes(recent[rows], -(-SPIKE_WIDTH // step))
    rows = rows[(np.diff(spikes.astype(int), axis=1, prepend=0) > 0).sum(axis=1) >= 2]
    for index, lead in enumerate(LEADS):
        spans = sliding_window_view(np.nan_to_num(recent[rows]), lead * MINUTE // step, axis=1)
        quantiles[rows, index] = np.quantile(spans.max(axis=-1), PEAK_LEVELS, axis=1).T
    return np.maximum.accumulate(quantiles, axis=1)
