"""Classifiers that one linear system fits."""

import numpy as np

from worker.ml.curves.lssvm import squared_distances
from worker.ml.faults.examples import Examples
from worker.ml.faults.learners.base import Learner, Lesson


class Linear(Learner):
    """Linear discriminants, shrunk the more, the fewer examples there are for each feature."""

    CAUTION = 1.0

    def fit(self, lesson: Lesson) -> None:
        table, targets = self.standard("scaling", lesson.examples.table()), lesson.targets
        member = np.eye(targets.classes, dtype=np.float32)[targets.label]
        means = member.T @ table / np.maximum(targets.counts, 1)[:, None].astype(np.float32)
        within = table - means[targets.label]
        count, features = table.shape
        slopes = np.linalg.solve(
            within.T @ within / count + self.CAUTION * features / count * np.eye(features), means.T
        )
        self.arrays |= {"slopes": slopes, "offsets": -(means.T * slopes).sum(0) / 2}

    def predict(self, examples: Examples) -> np.ndarray:
        logits = self.standard("scaling", examples.table()) @ self.arrays["slopes"] + self.arrays["offsets"]
        return np.column_stack([np.zeros(len(examples)), logits])


class KeenLinear(Linear):
    """Barely shrunk, for a spectrum, whose neighbouring features rise together and tell by their small differences."""

    CAUTION = 0.06


class Kernel(Learner):
    """Kernel ridge regression on the classes, with a Gaussian as wide as the table."""

    RIDGE, TO_LOGITS = 0.3, 5

    def fit(self, lesson: Lesson) -> None:
        table, targets = self.standard("scaling", lesson.examples.table()), lesson.targets
        self.arrays["table"] = table
        wanted = np.eye(targets.classes)[targets.label] - 1 / targets.classes
        self.arrays["duals"] = np.linalg.solve(self._likeness(table) + np.diag(self.RIDGE / targets.weights), wanted)

    def predict(self, examples: Examples) -> np.ndarray:
        # Far from every example the kernel would say nothing, and a wild reading would get the usual risk.
        known = self.arrays["table"]
        table = self.standard("scaling", examples.table()).clip(known.min(0), known.max(0))
        votes = self._likeness(table) @ self.arrays["duals"]
        return np.column_stack([np.zeros(len(examples)), self.TO_LOGITS * votes])

    def _likeness(self, table: np.ndarray) -> np.ndarray:
        return np.exp(-squared_distances(table, self.arrays["table"]) / (2 * table.shape[1]))
