"""How well detections match labels: average precision at an overlap of 0.5, and alarms picture by picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from worker.ml.fire.boxes import overlaps

LOWEST_SCORE = 0.001  # detections are scored down to here
MATCHING_OVERLAP = 0.5
FALSE_ALARM_SHARE = 0.02
SMALL_BOX = 0.01  # of the picture


def matches(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """For each detection, best first, the flame that it is the first to find, or -1."""
    result, shared = np.full(len(found), -1), overlaps(found[:, 1:], true)
    for row in np.flatnonzero(shared.max(1, initial=0) >= MATCHING_OVERLAP):
        if shared[row].max() >= MATCHING_OVERLAP:
            result[row] = shared[row].argmax()
            shared[:, result[row]] = 0
    return result


@dataclass(frozen=True)
class Results:
    found: Sequence[np.ndarray]  # for each picture: score, centre and size
    true: Sequence[np.ndarray]

    def curve(self, largest: float = np.inf) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Recall, precision and score at each detection. Boxes covering `largest` or more count neither way."""
        scores, hits, flames = [], [], 0
        for found, true in zip(self.found, self.true, strict=True):
            matched, wanted = matches(found, true), true[:, 2:].prod(1) < largest
            counts = np.where(matched >= 0, np.r_[wanted, False][matched], found[:, 3:].prod(1) < largest)
            scores.append(found[counts, 0])
            hits.append(matched[counts] >= 0)
            flames += wanted.sum()
        order = np.argsort(-np.concatenate(scores), kind="stable")
        right = np.concatenate(hits)[order].cumsum()
        return right / max(flames, 1), right / np.arange(1, len(order) + 1), np.concatenate(scores)[order]

    def average_precision(self, largest: float = np.inf) -> float:
        recall, precision, _ = self.curve(largest)
        return float(np.diff(recall, prepend=0) @ np.maximum.accumulate(precision[::-1])[::-1])

    def best_scores(self, with_fire: bool) -> np.ndarray:
        pairs = zip(self.found, self.true, strict=True)
        return np.array([found[:, 0].max(initial=0) for found, true in pairs if bool(len(true)) == with_fire])

    def false_alarm_score(self) -> float:
        """The score that 2% of the pictures with no fire exceed."""
        quiet = self.best_scores(with_fire=False)
        return float(np.quantile(quiet, 1 - FALSE_ALARM_SHARE)) if len(quiet) else 0.0

    def share_above(self, threshold: float, with_fire: bool = True) -> float:
        scores = self.best_scores(with_fire)
        return float((scores > threshold).mean()) if len(scores) else 0.0
