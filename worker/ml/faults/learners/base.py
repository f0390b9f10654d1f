"""What every learner does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from worker.ml.contract import Monitor, Params
from worker.ml.faults.conditions import moments
from worker.ml.faults.examples import Examples, Targets

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Lesson:
    examples: Examples
    targets: Targets
    effort: float
    seed: int
    monitor: Monitor
    noise: float  # that networks add to their standardised inputs
    validation: tuple[Examples, Targets] | None = None


class Learner(ABC):
    def __init__(self, name: str, params: Params, arrays: Arrays) -> None:
        self.name, self.params, self.arrays = name, params, arrays

    @abstractmethod
    def fit(self, lesson: Lesson) -> None:
        """Leave all that is learnt in `arrays`. A learner is fitted once."""

    @abstractmethod
    def predict(self, examples: Examples) -> np.ndarray:
        """(example, 1 + class): life as a share of the cap, then each class's logit were all equally common."""

    def standard(self, name: str, values: np.ndarray) -> np.ndarray:
        """Scaled as at the first call, which is in `fit`, with 0 for what is missing and far values drawn in."""
        if name not in self.arrays:
            centre, spread = np.nan_to_num(moments(values.reshape(len(values), -1)))
            self.arrays[name] = np.array([centre, spread + 1e-3], np.float32).reshape(2, *values.shape[1:])
        centre, spread = self.arrays[name]
        return np.nan_to_num(3 * np.arcsinh((values - centre) / spread / 3), copy=False)
