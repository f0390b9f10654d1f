"""The baselines that need no iteration."""

import numpy as np

from worker.ml.contract import Monitor
from worker.ml.forecast.examples import Examples
from worker.ml.forecast.grid import LEADS
from worker.ml.forecast.learners.base import OUTLIER, Learner, fit_scaler, scaled, typical
from worker.ml.forecast.windows import Windows


class NoChange(Learner):
    def fit(self, training: Examples, validation: Examples, effort: float, seed: int, monitor: Monitor) -> None:
        monitor(1, 1, 1)

    def catch_up(self, everything: Examples, seed: int, monitor: Monitor) -> None:
        """There is nothing to learn."""

    def predict(self, windows: Windows) -> np.ndarray:
        return np.zeros((len(windows), len(LEADS)), np.float32)


class Linear(Learner):
    """Ridge regression for the whole site, then for each sensor on what that leaves."""

    def fit(self, training: Examples, validation: Examples, effort: float, seed: int, monitor: Monitor) -> None:
        self.catch_up(training, seed, monitor)
        monitor(1, *(each.relative_loss(self.predict(each.windows)) for each in (training, validation)))

    def catch_up(self, everything: Examples, seed: int, monitor: Monitor) -> None:
        self.arrays["scaler"] = fit_scaler(everything.windows.table)
        root = np.sqrt(everything.weight)[:, None]
        bound = OUTLIER * typical(everything.change)
        inputs, change = self._inputs(everything.windows) * root, everything.change.clip(-bound, bound) * root
        shared = self._ridge(inputs, change)
        left, target = change - inputs @ shared, everything.windows.target
        own = [self._ridge(inputs[target == each], left[target == each]) for each in range(target.max() + 1)]
        # The last row serves sensors that had no examples.
        self.arrays["coefficients"] = shared + np.stack([*own, np.zeros_like(shared)])

    def predict(self, windows: Windows) -> np.ndarray:
        inputs, coefficients = self._inputs(windows), self.arrays["coefficients"]
        change = np.empty((len(windows), len(LEADS)), np.float32)
        for target in np.unique(windows.target):
            rows = windows.target == target
            change[rows] = inputs[rows] @ coefficients[min(target, len(coefficients) - 1)]
        return change

    def _inputs(self, windows: Windows) -> np.ndarray:
        return np.pad(scaled(windows.table, self.arrays["scaler"]), ((0, 0), (0, 1)), constant_values=1)

    def _ridge(self, inputs: np.ndarray, change: np.ndarray) -> np.ndarray:
        gram = inputs.T @ inputs + self.params["penalty"] * np.eye(inputs.shape[1])
        return np.linalg.solve(gram, inputs.T @ change).astype(np.float32)
