"""From scores to probabilities that mean what they say."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

PRIOR_STRENGTH = 1.5  # how hard a few curves must argue to change the balance of the voices


def calibrate(scores: np.ndarray, targets: np.ndarray, prior: tuple[float, ...]) -> np.ndarray:
    """The factor for each voice of `scores` (curve, class, voice) that best explains curves it was not fitted on."""
    count, classes = targets.shape
    # Platt's soft targets: a handful of right answers is no ground for certainty.
    soft = (targets * count + 0.5 / classes) / (count + 0.5)

    def loss(change: np.ndarray) -> float:
        fit = -(soft * log_softmax(scores @ (prior * np.exp(change)), axis=1)).sum()
        return fit + PRIOR_STRENGTH * np.square(change - change.mean()).sum() + 0.5 * change.mean() ** 2

    return prior * np.exp(minimize(loss, np.zeros(len(prior)), bounds=[(-5, 5)] * len(prior)).x)


def probabilities(scores: np.ndarray, factors: np.ndarray) -> np.ndarray:
    return softmax(scores @ factors, axis=1)


def log_loss(chances: np.ndarray, targets: np.ndarray) -> float:
    return float(-np.log(np.maximum((chances * targets).sum(1), 1e-9)).mean())


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The gap between stated and true accuracy, averaged over ten bands of confidence."""
    bands = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bands, confidence - right)).sum() / len(confidence))
