"""Which curves to label first, and which are alike enough to label together."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import solve_triangular

from worker.ml.curves.classifier import Opinions
from worker.ml.curves.learning import MOST_TAUGHT, NOISE, kernel_factor, similarity

CANDIDATES = 1000
ALIKE = 0.75  # the mean distance within a cluster, where two unrelated curves lie about 1 apart


def informative_order(waiting: Opinions, labelled: np.ndarray, count: int) -> list[int]:
    """The first `count` rows to label, given the embeddings of those that are `labelled`.

    Each is doubtful and would settle other doubtful curves, supposing that those before it have been labelled.
    """
    top = np.sort(np.pad(waiting.chances, ((0, 0), (1, 0))), axis=1)
    doubt = np.where(waiting.strangeness > 1, 1, 1 - (top[:, -1] - top[:, -2])) + 0.01
    rows = np.argsort(-doubt, kind="stable")[:CANDIDATES]
    places, doubt, labelled = waiting.embeddings[rows], doubt[rows], labelled[-MOST_TAUGHT:]
    covariance = similarity(places, places)
    if len(labelled):
        explained = solve_triangular(kernel_factor(labelled), similarity(labelled, places), lower=True)
        covariance -= explained.T @ explained
    covariance = covariance.astype(np.float32)
    order: list[int] = []
    for _ in range(min(count, len(rows))):
        variance = covariance.diagonal() + NOISE
        gain = doubt**2 * (np.square(covariance) @ doubt.astype(np.float32)) / variance
        gain[order] = -1
        order.append(best := int(gain.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variance[best])
    return rows[order].tolist()


def clusters(embeddings: np.ndarray, suggested: list[str]) -> np.ndarray:
    """For each curve, the first row of its cluster. Curves with different suggestions are never put together."""
    leaders, names = np.arange(len(suggested)), np.array(suggested)
    for name in set(suggested):
        alike = np.flatnonzero(names == name)
        for rows in np.array_split(alike, -(-len(alike) // CANDIDATES)):
            if len(rows) > 1:
                groups = fcluster(linkage(embeddings[rows], "average"), ALIKE, "distance")
                _, first, which = np.unique(groups, return_index=True, return_inverse=True)
                leaders[rows] = rows[first[which]]
    return leaders
