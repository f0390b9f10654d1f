"""A confirmed label counts at once: a Gaussian process on the model's embedding corrects the model's chances."""

import numpy as np
from scipy.linalg import cho_solve, cholesky

from worker.ml.curves.classifier import Opinions
from worker.ml.curves.lssvm import squared_distances

WIDTH = 0.5  # of the kernel, where two unrelated curves lie about 1 apart
OPINION_WEIGHT = 0.8
NOISE = 0.02
PRIOR_TRUST = 3.0  # in labels
MOST_TAUGHT = 2000


def similarity(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.exp(squared_distances(left, right) / (-2 * WIDTH**2))


def kernel_factor(places: np.ndarray) -> np.ndarray:
    """The lower Cholesky factor of their similarities, with noise."""
    return cholesky(similarity(places, places) + NOISE * np.eye(len(places)), lower=True)


def taught(opinions: Opinions, examples: Opinions, labels: list[str], reach: float) -> Opinions:
    """`opinions`, revised by labels that the model was not trained on. They may name classes that it never had."""
    if not labels:
        return opinions
    examples, labels = examples[np.arange(len(labels))[-MOST_TAUGHT:]], labels[-MOST_TAUGHT:]
    classes = [*opinions.classes, *sorted(set(labels) - set(opinions.classes))]
    prior, expected = (
        np.pad(each.chances, ((0, 0), (0, len(classes) - len(each.classes)))) for each in (opinions, examples)
    )
    truth = (np.array(labels)[:, None] == classes).astype(float)
    factor = kernel_factor(_places(examples)), True
    # Where the labels keep contradicting the model, as on curves from another field, its voice fades.
    weighted = cho_solve(factor, expected)
    trust = np.clip(((weighted * truth).sum() + PRIOR_TRUST) / ((weighted * expected).sum() + PRIOR_TRUST), 0, 1)
    near = similarity(_places(opinions), _places(examples))
    scores = trust * prior + near @ cho_solve(factor, truth - trust * expected)
    # Regression outputs are flatter than probabilities, in so far as they and not the model decide.
    chances = np.maximum(scores, 1e-4) ** (2 - trust)
    nearest = np.sqrt(squared_distances(opinions.embeddings, examples.embeddings).min(1))
    strangeness = np.minimum(opinions.strangeness, nearest / reach)
    return Opinions(classes, chances / chances.sum(1, keepdims=True), opinions.embeddings, strangeness)


def _places(opinions: Opinions) -> np.ndarray:
    """A correction spreads to curves that look alike and that the model judges alike, and so spares other classes."""
    return np.hstack([opinions.embeddings, OPINION_WEIGHT * np.sqrt(opinions.chances)])


def nearest_examples(embeddings: np.ndarray, examples: np.ndarray, count: int = 3) -> np.ndarray:
    """For each curve, the rows of the closest examples, the closest first."""
    return np.argsort(squared_distances(embeddings, examples), axis=1)[:, :count]
