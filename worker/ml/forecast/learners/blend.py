"""`auto`: several learners, weighted at each lead by how they do on the validation days."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls

from worker.ml.contract import Monitor, Params
from worker.ml.forecast.examples import Examples
from worker.ml.forecast.learners.base import Arrays, Learner, prefixed, under
from worker.ml.forecast.progress import Progress
from worker.ml.forecast.windows import Windows

# Each candidate's rough share of the training time.
CANDIDATES = {"scba": 0.45, "mlp": 0.15, "linear": 0.03, "trees": 0.37}
# A few days choose weights noisily, so they are drawn halfway to equal among the candidates close to the best.
EQUAL_SHARE, CLOSE = 0.5, 1.08


class Blend(Learner):
    def __init__(self, make: Callable[..., Learner], params: Params, arrays: Arrays | None = None) -> None:
        super().__init__(params, arrays)
        self.members = {name: make(name, under(params, name), under(self.arrays, name)) for name in CANDIDATES}

    @property
    def weights(self) -> dict[str, float]:
        """At the longest lead. What is left of 1 goes to no change."""
        return dict(zip(self.members, self.arrays["weights"][:, -1].tolist(), strict=True))

    def fit(self, training: Examples, validation: Examples, effort: float, seed: int, monitor: Monitor) -> None:
        progress = Progress(monitor)
        for name, member in self.members.items():
            member.fit(training, validation, effort, seed, progress.best_so_far(CANDIDATES[name]))
        scale = validation.windows.scale[:, None]
        predicted, actual = self._each(validation.windows) * scale, validation.change * scale
        weights = [_weigh(predicted[:, :, lead].T, actual[:, lead]) for lead in range(actual.shape[1])]
        self.arrays["weights"] = np.column_stack(weights).astype(np.float32)
        self._gather()

    def catch_up(self, everything: Examples, seed: int, monitor: Monitor) -> None:
        progress = Progress(monitor)
        for name, member in self.members.items():
            member.catch_up(everything, seed, progress.quiet(CANDIDATES[name]))
        self._gather()

    def predict(self, windows: Windows) -> np.ndarray:
        return (self._each(windows) * self.arrays["weights"][:, None]).sum(axis=0)

    def _each(self, windows: Windows) -> np.ndarray:
        return np.stack([member.predict(windows) for member in self.members.values()])

    def _gather(self) -> None:
        for name, member in self.members.items():
            self.arrays |= prefixed(member.arrays, name)


def _weigh(predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
    fitted = nnls(predicted.astype(float), actual.astype(float))[0]
    errors = np.mean((predicted - actual[:, None]) ** 2, axis=0)
    good = (errors <= CLOSE * errors.min()) & (errors < np.mean(actual**2))
    fitted /= max(1, fitted.sum())
    return (1 - EQUAL_SHARE) * fitted + EQUAL_SHARE * good / good.sum() if good.any() else fitted
