"""Boxes as arrays of centre and size."""

import numpy as np

SAME_FLAME = 0.45  # the overlap above which the weaker of two boxes is dropped
VOTING = 0.6  # and above which it helps to place the stronger
MOST_CANDIDATES, MOST_FLAMES = 400, 100


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of each of `first` with each of `second`."""
    shared = np.ones((len(first), len(second)), np.float32)
    for axis in (0, 1):
        centre, half, centres, halves = first[:, axis, None], first[:, axis + 2, None] / 2, *second[:, axis::2].T
        low, high = np.maximum(centre - half, centres - halves / 2), np.minimum(centre + half, centres + halves / 2)
        shared *= (high - low).clip(0)
    return shared / (first[:, 2:].prod(1)[:, None] + second[:, 2:].prod(1) - shared + 1e-12)


def flames_in(outputs: np.ndarray, shown: tuple[int, int], min_score: float) -> np.ndarray:
    """From the network's cells to (score, x, y, width, height), best first, as shares of the `shown` pixels."""
    scores = 1 / (1 + np.exp(-outputs[:, 0].clip(-30, 30)))
    rows = np.flatnonzero(scores >= min_score)
    rows = rows[np.argsort(-scores[rows], kind="stable")[:MOST_CANDIDATES]]
    scores, centres, sizes = scores[rows], outputs[rows, 1:3], outputs[rows, 3:]
    low, high = ((centres - sizes / 2) / shown).clip(0, 1), ((centres + sizes / 2) / shown).clip(0, 1)
    boxes = np.hstack([(low + high) / 2, high - low]).astype(np.float32)
    shared = overlaps(boxes, boxes)
    alive, kept = boxes[:, 2:].min(1) > 1e-4, list[int]()
    while alive.any() and len(kept) < MOST_FLAMES:
        kept.append(int(alive.argmax()))
        alive &= shared[kept[-1]] <= SAME_FLAME
    votes = (shared[kept] > VOTING) * scores
    return np.c_[scores[kept], votes @ boxes / votes.sum(1, keepdims=True)].astype(np.float32)
