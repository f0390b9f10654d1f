"""Several learners' outputs as one answer, calibrated apart for each combination of modalities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from worker.ml.faults.calibration import Outlook, label_weights, life_weights
from worker.ml.faults.examples import Targets

DOUBT = 0.01  # the share of each answer that goes by how common the classes are, so that none is certain


@dataclass(frozen=True)
class Blend:
    """`said` is (example, output, learner)."""

    of_life: np.ndarray  # a weight for each learner
    of_labels: np.ndarray
    offsets: np.ndarray  # on each class's logit
    outlook: np.ndarray  # the table of an `Outlook`; empty when learning labels

    @classmethod
    def of(cls, said: np.ndarray, targets: Targets, left: np.ndarray, failures: int) -> "Blend":
        weights = life_weights(said, targets)
        life = said[:, 0].clip(0, 1) @ weights
        table = Outlook.of(life, left, failures).table if targets.has_life else np.zeros(0)
        return cls(weights, *label_weights(_logits(said, life), targets), table)

    def life(self, said: np.ndarray) -> np.ndarray:
        return (said[:, 0].clip(0, 1) @ self.of_life).clip(0, 1)

    def log_chances(self, said: np.ndarray, shares: np.ndarray | float = 1.0) -> np.ndarray:
        """(example, class), where the classes occur in these `shares`; by default, equally often."""
        logits = _logits(said, self.life(said)) @ self.of_labels + self.offsets + np.log(shares)
        return log_softmax(logits, axis=1) if logits.shape[1] else logits

    def chances(self, said: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """As they are shown and scored."""
        return (1 - DOUBT) * np.exp(self.log_chances(said, shares)) + DOUBT * shares

    def loss(self, said: np.ndarray, targets: Targets) -> float:
        """The RMSE of life as a share of the cap or, without it, the log loss with each class counting equally."""
        if targets.has_life:
            return float(np.sqrt(np.mean((self.life(said) - targets.life) ** 2)))
        return float(-np.mean(targets.weights * self.log_chances(said)[np.arange(len(said)), targets.label]))


def _logits(said: np.ndarray, life: np.ndarray) -> np.ndarray:
    """A machine with no wear shows no type of fault, so its logits fade to nothing. Without life, `life` is 0."""
    return said[:, 1:] * (1 - life)[:, None, None]


def pattern_of(present: np.ndarray) -> np.ndarray:
    """Modalities as the bits of a number, sensors lowest."""
    return present @ (1, 2, 4)


def modalities_of(pattern: int) -> np.ndarray:
    return (pattern & np.array([1, 2, 4])) > 0
