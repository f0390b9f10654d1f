"""From what learners said of machines that they had not seen, to a blend, a band and probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, ndtri, stdtrit

from worker.ml.faults.examples import Targets

LEVELS = np.linspace(0.005, 0.995, 100)
BAND = 0.9
ANCHORS = 40
OFFSET_COST = 0.01
NEIGHBOURS = 1 / 20  # the share of held-back examples, those with the nearest estimates, behind each anchor


def life_weights(said: np.ndarray, targets: Targets) -> np.ndarray:
    """Least squares with weights that are positive and sum to 1. `said` is (example, output, learner)."""
    if not targets.has_life:
        return np.zeros(said.shape[2])
    weights = nnls(said[:, 0].clip(0, 1), targets.life)[0] + 1e-9
    return weights / weights.sum()


def label_weights(logits: np.ndarray, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """A factor on each learner's logits, which shrinks to 0 if it knows nothing, and an offset for each class."""
    count = logits.shape[2]
    if not targets.counts.any():
        return np.zeros(count), np.zeros(targets.classes)
    known = targets.label >= 0
    logits, targets = logits[known], targets[known]
    logits = logits - logits.mean(1, keepdims=True)
    # Platt's soft targets: a handful of right answers is no ground for certainty.
    doubt = 1 / (targets.counts[targets.label, None] + 2)
    wanted = np.eye(targets.classes)[targets.label] * (1 - doubt) + doubt / targets.classes
    shares = targets.weights[:, None] / len(logits)
    # Learners lean to the common classes. An offset undoes that, for a class that was held back to measure it.
    free = (targets.counts > 0) & (not targets.has_life)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights, offsets = values[:count], values[count:]
        logs = log_softmax(logits @ weights + offsets, axis=1)
        slope = shares * (np.exp(logs) - wanted)
        total = -(shares * wanted * logs).sum() + OFFSET_COST * offsets @ offsets
        return total, np.concatenate([np.tensordot(slope, logits, 2), slope.sum(0) + 2 * OFFSET_COST * offsets])

    start = np.concatenate([np.full(count, 0.5 / count), np.zeros(targets.classes)])
    found = minimize(loss, start, jac=True, bounds=[(0, 4)] * count + [(-3 * each, 3 * each) for each in free]).x
    return found[:count], found[count:]


@dataclass(frozen=True)
class Outlook:
    """How long machines really lasted after each estimate. Everything is in shares of the cap."""

    table: np.ndarray  # (anchor, 1 + level): the estimate, rising, and then the quantiles of the life that was left

    @classmethod
    def of(cls, estimates: np.ndarray, left: np.ndarray, failures: int) -> "Outlook":
        order = np.argsort(estimates, kind="stable")
        width = min(len(order), max(30, round(NEIGHBOURS * len(order))))
        spans = [order[start : start + width] for start in np.linspace(0, len(order) - width, ANCHORS).astype(int)]
        anchors = np.array([estimates[span].mean() for span in spans])
        quantiles = np.array([np.quantile(left[span], LEVELS) for span in spans])
        # A few lives understate how much lives differ: widen as Student's prediction interval does.
        widening = stdtrit(max(2, failures - 1), 0.95) / ndtri(0.95) * np.sqrt(1 + 1 / max(1, failures))
        middle = np.median(quantiles, axis=1, keepdims=True)
        quantiles = (middle + widening * (quantiles - middle)).clip(0)
        # A shorter estimate never means a lower risk.
        quantiles = np.sort(quantiles, axis=0)
        return cls(np.column_stack([anchors + 1e-9 * np.arange(ANCHORS), quantiles]))

    def quantiles(self, estimates: np.ndarray) -> np.ndarray:
        place = np.interp(estimates, self.table[:, 0], np.arange(len(self.table)))
        below = place.astype(int).clip(max=len(self.table) - 2)
        share = (place - below)[:, None]
        return (1 - share) * self.table[below, 1:] + share * self.table[below + 1, 1:]

    def band(self, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """It leaves out 5% on each side, stops at the cap, and always holds the estimate."""
        quantiles, tail = self.quantiles(estimates), (1 - BAND) / 2
        low, high = np.minimum(_at(quantiles, tail), estimates), _at(quantiles, 1 - tail)
        return np.where(estimates < self.table[0, 0], 0, low), np.clip(high, estimates, 1)

    def risk(self, estimates: np.ndarray, horizon: float) -> np.ndarray:
        return np.array([np.interp(horizon, [0, *row], [0, *LEVELS]) for row in self.quantiles(estimates)])


def _at(quantiles: np.ndarray, level: float) -> np.ndarray:
    above = np.searchsorted(LEVELS, level)  # the band's levels lie midway between two of these
    return quantiles[:, above - 1 : above + 1].mean(1)
