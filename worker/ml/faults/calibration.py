"""From what learners said of machines that they had not seen, to a blend, a band and probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, ndtri, stdtrit

from worker.ml.faults.examples import Targets

LEVELS = np.linspace(0.005, 0.995, 100)
BAND = 0.9
ANCHORS = 40
NEIGHBOURS = 1 / 20  # the share of held-back examples, those with the nearest estimates, behind each anchor


def life_weights(said: np.ndarray, targets: Targets) -> np.ndarray:
    """Least squares with weights that are positive and sum to 1. `said` is (example, output, learner) throughout."""
    if not targets.has_life:
        return np.zeros(said.shape[2])
    weights = nnls(said[:, 0].clip(0, 1), targets.life)[0] + 1e-9
    return weights / weights.sum()


def label_weights(said: np.ndarray, targets: Targets) -> np.ndarray:
    """A factor on each learner's logits. They shrink to 0, and so to the classes' shares, if it knows nothing."""
    if not targets.counts.any():
        return np.zeros(said.shape[2])
    known = targets.label >= 0
    logits, targets = said[known, 1:], targets[known]
    logits = logits - logits.mean(1, keepdims=True)
    # Platt's soft targets: a handful of right answers is no ground for certainty.
    doubt = 1 / (targets.counts[targets.label, None] + 2)
    wanted = np.eye(targets.classes)[targets.label] * (1 - doubt) + doubt / targets.classes
    shares = targets.weights[:, None] / len(logits)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(logits @ weights, axis=1)
        return -(shares * wanted * logs).sum(), np.tensordot(shares * (np.exp(logs) - wanted), logits, 2)

    count = said.shape[2]
    return minimize(loss, np.full(count, 0.5 / count), jac=True, bounds=[(0, 4)] * count).x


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
        """It leaves out 5% on each side, or 10% below where it reaches the cap. It always holds the estimate."""
        quantiles, tail = self.quantiles(estimates), (1 - BAND) / 2
        low, lower, high = (_at(quantiles, level) for level in (2 * tail, tail, 1 - tail))
        low = np.minimum(np.where(high >= 1, low, lower), estimates)
        return np.where(estimates < self.table[0, 0], 0, low), np.clip(high, estimates, 1)

    def risk(self, estimates: np.ndarray, horizon: float) -> np.ndarray:
        return np.array([np.interp(horizon, [0, *row], [0, *LEVELS]) for row in self.quantiles(estimates)])


def _at(quantiles: np.ndarray, level: float) -> np.ndarray:
    above = np.searchsorted(LEVELS, level)  # the band's levels lie midway between two of these
    return quantiles[:, above - 1 : above + 1].mean(1)
