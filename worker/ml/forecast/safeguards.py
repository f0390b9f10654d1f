"""The least that the peak is expected to be, when gas does what no model has learnt from ordinary days.

`recent` has a row of peaks for each forecast. Results are quantiles (n, leads, levels), zero where a rule is silent.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from minesafety.epoch import MINUTE
from worker.ml.forecast.cleaning import SPIKE_HEIGHT, ended_spikes
from worker.ml.forecast.grid import LEADS, SPIKE_WIDTH
from worker.ml.forecast.spread import PEAK_LEVELS

STEEP_RISE = 0.12  # % CH4 in each of three equal spells; cutting coal seldom keeps that up
LONGEST_SPELL = 10 * MINUTE


def least_peaks(recent: np.ndarray, step: int) -> np.ndarray:
    return np.maximum(_after_bursts(recent, step), _in_a_climb(recent, step))


def _in_a_climb(recent: np.ndarray, step: int) -> np.ndarray:
    """Models learn that rises level off, but a failed fan's does not. It is as likely to stop at any moment."""
    spells = np.arange(1, LONGEST_SPELL // step + 1)
    rises = np.diff(recent[:, -1 - spells[:, None] * np.arange(3, -1, -1)]).min(axis=-1)
    per_minute = np.where(rises >= STEEP_RISE, rises * MINUTE / (spells * step), 0).max(axis=1)[:, None, None]
    return np.where(per_minute > 0, recent[:, -1:, None] + per_minute * np.outer(LEADS, PEAK_LEVELS), 0)


def _after_bursts(recent: np.ndarray, step: int) -> np.ndarray:
    """Models are blind to a spike that has ended, but test gas does not keep coming back. Two or more may go on."""
    quantiles = np.zeros((len(recent), len(LEADS), len(PEAK_LEVELS)), np.float32)
    rows = np.flatnonzero(np.fmax.reduce(recent, axis=1) > np.fmin.reduce(recent, axis=1) + SPIKE_HEIGHT)
    spikes = ended_spikes(recent[rows], -(-SPIKE_WIDTH // step))
    rows = rows[(np.diff(spikes.astype(int), axis=1, prepend=0) > 0).sum(axis=1) >= 2]
    for index, lead in enumerate(LEADS):
        spans = sliding_window_view(np.nan_to_num(recent[rows]), lead * MINUTE // step, axis=1)
        quantiles[rows, index] = np.quantile(spans.max(axis=-1), PEAK_LEVELS, axis=1).T
    return np.maximum.accumulate(quantiles, axis=1)
