"""Figures on held-back machines beside a guess that reads no data, and whether the lead could be luck."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from worker.ml.contract import Score
from worker.ml.faults.blend import Blend
from worker.ml.faults.calibration import BAND, Outlook
from worker.ml.faults.examples import TYPE_SHOWS, Targets
from worker.ml.metrics import rmse

BY_AGE = "the machine's age alone"
AGE_BINS = 20


@dataclass(frozen=True)
class HeldBack:
    """Examples, with what learners that had not seen them said."""

    said: np.ndarray
    targets: Targets
    left: np.ndarray  # in shares of the cap
    by_age: np.ndarray  # the life that machines of this age had left, on average
    block: np.ndarray  # examples of one block are not independent

    def __getitem__(self, rows: np.ndarray) -> "HeldBack":
        return HeldBack(self.said[rows], self.targets[rows], self.left[rows], self.by_age[rows], self.block[rows])


def life_by_age(age: np.ndarray, life: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """For every example, from the examples that are `seen`."""
    spans = np.array_split(np.flatnonzero(seen)[np.argsort(age[seen])], min(AGE_BINS, seen.sum()))
    return np.interp(age, [age[span].mean() for span in spans], [life[span].mean() for span in spans])


def life_scores(blend: Blend, test: HeldBack, baseline: Outlook, cap: float, horizon: float, unit: str) -> list[Score]:
    life, estimate, outlook = test.targets.life, blend.life(test.said), Outlook(blend.outlook)
    low, high = outlook.band(estimate)
    fails = test.left <= horizon / cap
    risks = outlook.risk(estimate, horizon / cap), baseline.risk(test.by_age, horizon / cap)
    brier, baseline_brier = (float(np.mean((risk - fails) ** 2)) for risk in risks)
    covered = float(np.mean((low <= life) & (life <= high)))
    return [
        Score("Error of remaining life", cap * rmse(estimate, life), cap * rmse(test.by_age, life), BY_AGE, unit=unit),
        Score("Lives within the 90% band", 100 * covered, 100 * BAND, "the band's promise", False, "%"),
        Score(f"Brier score of failing within {horizon:g} {unit}", brier, baseline_brier, BY_AGE),
    ]


def label_scores(blend: Blend, test: HeldBack, shares: np.ndarray) -> tuple[list[Score], list[list[int]]]:
    """Types of failure are scored late in life, before which there is nothing to see."""
    test = test[(test.targets.label >= 0) & ~(test.targets.life > TYPE_SHOWS)]
    label, classes = test.targets.label, test.targets.classes
    if not len(label):
        return [], []
    confusion = np.zeros((classes, classes), int)
    np.add.at(confusion, (label, blend.log_chances(test.said).argmax(1)), 1)
    examples = confusion.sum(1)
    wrong = 1 - np.mean(confusion.diagonal()[examples > 0] / examples[examples > 0])
    truth, chances = np.eye(classes)[label], blend.chances(test.said, shares)
    brier, baseline = (float(np.square(each - truth).sum(1).mean()) for each in (chances, shares))
    return [
        Score("Balanced error of the type", 100 * float(wrong), 100 * (1 - 1 / classes), "chance", unit="%"),
        Score("Brier score of the type", brier, baseline, "how common each type is"),
    ], confusion.tolist()


def beats_chance(blend: Blend, held: HeldBack, testing: np.ndarray) -> bool:
    """Ahead on the test, and ahead on all held-back machines by more than luck gives one time in twenty."""
    targets = held.targets
    if targets.has_life:
        gain = (held.by_age - targets.life) ** 2 - (blend.life(held.said) - targets.life) ** 2
        return _is_clear(gain, held.block, 0.95) and bool(gain[testing].mean() > 0)
    # The blend was fitted on the validation folds, so the test must show a lead of its own.
    right = blend.log_chances(held.said).argmax(1) == targets.label
    parts = (np.ones_like(testing), 0.95), (testing, 0.8)
    return all(_recall_is_clear(right[rows], targets[rows], held.block[rows], level) for rows, level in parts)


def _recall_is_clear(right: np.ndarray, targets: Targets, block: np.ndarray, level: float) -> bool:
    recall = np.bincount(targets.label, right, targets.classes) / np.maximum(targets.counts, 1)
    lead = recall[targets.counts > 0].mean() - 1 / targets.classes
    return _is_clear(lead + targets.weights * (right - recall[targets.label]), block, level)


def _is_clear(gain: np.ndarray, block: np.ndarray, level: float) -> bool:
    """A one-sided t-test of the mean, with errors clustered by block."""
    sums = np.bincount(np.unique(block, return_inverse=True)[1], gain - gain.mean())
    freedom = max(1, len(sums) - 1)
    error = np.sqrt(np.sum(sums**2) * len(sums) / freedom) / len(gain)
    return bool(gain.mean() > max(1e-9, stdtrit(freedom, level) * error))
