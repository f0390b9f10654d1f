"""Training on labelled curves: five-fold cross-validation for the tuner, and the newest 30% kept for the score."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

import numpy as np

from minesafety.refusal import Refusal
from worker.ml.contract import Fitted, Monitor, Params, Score
from worker.ml.curves.calibration import calibrate, calibration_error, log_loss, probabilities
from worker.ml.curves.classifier import FORMAT, placed, remember
from worker.ml.curves.curve import Curve
from worker.ml.curves.lssvm import squared_distances
from worker.ml.curves.machines import Lssvm
from worker.ml.curves.method import Arrays, Attempt, fit_scaling, method_of, scaled
from worker.ml.curves.results import report

FOLDS = 5
TEST_SHARE = 0.3
FEWEST = 3  # examples that a class needs to be scored: one to test, and two so that every fold has one to learn from
MOST_CURVES = 5000  # the kernel matrix grows with the square
BASELINE = "the nearest curve by the seven statistics"


@dataclass(frozen=True)
class Encoded:
    arrays: Arrays
    inputs: Arrays

    def rows(self, chosen: np.ndarray) -> Arrays:
        return {name: values[chosen] for name, values in self.inputs.items()}


class CurveProblem:
    """`curves` come oldest first. Splits keep that order within each class, so that twins stay on one side."""

    data_range: tuple[datetime, datetime] | None = None

    def __init__(
        self,
        curves: list[Curve],
        labels: list[str],
        keys: list | None = None,
        simulated: tuple[list[Curve], list[str]] = ([], []),
    ) -> None:
        """`keys` name the wrong cases. `simulated` curves and labels are learnt from, and never scored."""
        self.counts, self.simulated = Counter(labels), len(simulated[0])
        _check(self.counts)
        self.folds = np.append(_folds(np.array(labels)), np.full(self.simulated, -1))
        curves, labels = curves + simulated[0], labels + simulated[1]
        self.curves, self.keys = curves, keys or list(range(len(curves)))
        self.classes = sorted(set(labels))
        self.truth = np.array([self.classes.index(label) for label in labels])
        self.targets = np.eye(len(self.classes))[self.truth]
        self.testing = self.folds == FOLDS
        self.validating = (self.folds >= 0) & ~self.testing
        digest = sha256("\n".join(labels).encode())
        for curve in curves:
            digest.update(curve.times.tobytes() + curve.values.tobytes())
        self.fingerprint = digest.hexdigest()
        self._encoded: dict[str, Encoded] = {}
        self._latest: tuple[tuple, np.ndarray] = ((), np.zeros(0))  # a tuner fits its leader straight after its trial

    def trial(self, model: str, params: Params, effort: float, seed: int, monitor: Monitor) -> float:
        scores = self._cross_validate(model, Attempt(params, seed, effort, monitor), FOLDS)
        targets = self.targets[self.validating]
        return log_loss(probabilities(scores, calibrate(scores, targets, method_of(model).prior)), targets)

    def fit(self, model: str, params: Params, seed: int, monitor: Monitor) -> Fitted:
        """Scores a model that has not seen the test curves, then fits again on every curve: labels are scarce."""
        method, encoded, stages = method_of(model), self._encode(model), FOLDS + 2
        attempt = Attempt(params, seed, 1.0, monitor)
        checked, targets = self._cross_validate(model, attempt, stages), self.targets[self.validating]
        factors = calibrate(checked, targets, method.prior)
        validated = probabilities(checked, factors)

        arrays = self._fit_rows(model, ~self.testing, attempt, FOLDS, stages)
        scores, embeddings = method.judge(arrays, params, encoded.inputs)
        strangeness = placed(remember(embeddings[~self.testing]), embeddings[self.testing])[1]
        details = self._details(probabilities(scores[self.testing], factors), strangeness)

        arrays = self._fit_rows(model, np.ones(len(self.curves), bool), attempt, FOLDS + 1, stages)
        unseen = np.concatenate([checked, scores[self.testing]]), np.concatenate([targets, self.targets[self.testing]])
        arrays |= remember(method.judge(arrays, params, encoded.inputs)[1])
        arrays["factors"] = calibrate(*unseen, method.prior)

        nearest = self._baseline()
        baseline = self._report(nearest[self.testing], np.ones(self.testing.sum()))
        right, baseline_right = validated.argmax(1) == targets.argmax(1), (nearest == self.truth)[self.validating]
        return Fitted(
            state={"format": FORMAT, "model": model, "params": params, "classes": self.classes},
            arrays={name: np.ascontiguousarray(values) for name, values in arrays.items()},
            validation_loss=log_loss(validated, targets),
            beats_baseline=bool(right.sum() >= baseline_right.sum()),
            scores=[
                Score(name.capitalize(), details[name], baseline[name], BASELINE, lower_is_better=False)
                for name in ("accuracy", "precision", "recall", "f1")
            ],
            preprocessing=list(method.preprocessing),
            details=details | {"validation_accuracy": float(right.mean())},
        )

    def _encode(self, model: str) -> Encoded:
        if model not in self._encoded:
            method = method_of(model)
            arrays = method.prepare([self.curves[row] for row in np.flatnonzero(~self.testing)])
            self._encoded[model] = Encoded(arrays, method.encode(arrays, self.curves))
        return self._encoded[model]

    def _fit_rows(self, model: str, rows: np.ndarray, attempt: Attempt, stage: int, stages: int) -> Arrays:
        def monitor(fraction: float, training_loss: float, validation_loss: float) -> None:
            attempt.monitor((stage + fraction) / stages, training_loss, validation_loss)

        encoded, watched = self._encode(model), Attempt(attempt.params, attempt.seed, attempt.effort, monitor)
        return encoded.arrays | method_of(model).fit(encoded.rows(rows), self.targets[rows], watched)

    def _cross_validate(self, model: str, attempt: Attempt, stages: int) -> np.ndarray:
        """Each validation curve's scores from the model that did not see its fold."""
        key = (model, dict(attempt.params), attempt.seed, attempt.effort)
        if key == self._latest[0]:
            return self._latest[1]
        method, encoded = method_of(model), self._encode(model)
        scores = np.zeros((*self.targets.shape, len(method.prior)))
        for fold in np.unique(self.folds[self.validating]).tolist():
            held = self.folds == fold
            arrays = self._fit_rows(model, ~held & ~self.testing, attempt, fold, stages)
            scores[held] = method.judge(arrays, attempt.params, encoded.rows(held))[0]
            so_far = self.validating & (self.folds <= fold)
            loss = log_loss(probabilities(scores[so_far], np.array(method.prior)), self.targets[so_far])
            attempt.monitor((fold + 1) / stages, loss, loss)
        self._latest = key, scores[self.validating]
        return self._latest[1]

    def _baseline(self) -> np.ndarray:
        """The class of each curve's nearest training curve outside its own fold."""
        statistics = Lssvm().encode({}, self.curves)["statistics"]
        features = scaled(fit_scaling("statistics", statistics[~self.testing]), "statistics", statistics)
        distances = squared_distances(features, features)
        distances[(self.folds[:, None] == self.folds) | self.testing] = np.inf
        return self.truth[distances.argmin(1)]

    def _report(self, said: np.ndarray, confidence: np.ndarray) -> dict:
        keys = [self.keys[row] for row in np.flatnonzero(self.testing)]
        return report(self.classes, self.truth[self.testing], said, confidence, keys)

    def _details(self, chances: np.ndarray, strangeness: np.ndarray) -> dict:
        best, confidence = chances.argmax(1), chances.max(1)
        scarce = [(label, count) for label, count in sorted(self.counts.items()) if count < FEWEST]
        return self._report(np.where(strangeness > 1, len(self.classes), best), confidence) | {
            "curves": self.counts.total(),
            "simulated": self.simulated,
            "calibration_error": calibration_error(confidence, best == self.truth[self.testing]),
            "warnings": [
                f"Too few examples of {label} to score it: {count}, and it needs {FEWEST}. The model did learn from it."
                for label, count in scarce
            ],
        }


def _check(counts: Counter) -> None:
    if sum(count >= FEWEST for count in counts.values()) < 2:
        held = ", ".join(f"{label} has {count}" for label, count in counts.most_common(8)) or "there are none yet"
        raise Refusal(f"Too few labelled examples: training needs two classes with {FEWEST} curves each, and {held}.")
    if counts.total() > MOST_CURVES:
        raise Refusal(f"Training takes at most {MOST_CURVES:,} labelled curves, and there are {counts.total():,}.")


def _folds(truth: np.ndarray) -> np.ndarray:
    """0 to 4 for the folds, 5 for the test split, and -1 for a class too scarce to do anything but train."""
    folds = np.full(len(truth), -1)
    for index in np.unique(truth):
        rows = np.flatnonzero(truth == index)
        if len(rows) >= FEWEST:
            training = len(rows) - round(TEST_SHARE * len(rows))
            folds[rows] = np.minimum(np.arange(len(rows)) * FOLDS // training, FOLDS)
    return folds
