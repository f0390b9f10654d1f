"""Random convolution features after MiniRocket, MultiRocket and Hydra, for curves of any length.

A curve is convolved at every dilation in one matrix product, which is small enough to stay in the processor's cache.
"""

from itertools import combinations

import numpy as np
from numpy.random import Generator

DILATIONS = np.array([1, 2, 3, 5, 8, 12, 18, 28])
TAPS = 9
RIVALS, CONTESTS = 8, 8  # Hydra: kernels in a group, and groups at each dilation
FIXED = np.array([[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)], "f4")
OFFSETS = DILATIONS[:, None, None] * (np.arange(TAPS) - TAPS // 2)[:, None]


def draw_rivals(rng: Generator) -> np.ndarray:
    kernels = rng.normal(size=(len(DILATIONS), RIVALS * CONTESTS, TAPS))
    kernels -= kernels.mean(-1, keepdims=True)
    return (kernels / np.abs(kernels).sum(-1, keepdims=True)).astype(np.float32)


def draw_biases(examples: list[np.ndarray], rng: Generator) -> np.ndarray:
    """For each kernel and dilation, its response at a random point of a random training curve."""
    biases = np.empty((len(DILATIONS), len(FIXED), 1), np.float32)
    for index, kernel in enumerate(FIXED):
        responses = kernel @ _windows(examples[rng.integers(len(examples))])
        points = rng.integers(responses.shape[1], size=len(DILATIONS))
        biases[:, index, 0] = responses[np.arange(len(DILATIONS)), points]
    return biases + 1e-4  # so that rounding never decides which side of the bias a flat stretch falls


def kernel_features(values: np.ndarray, biases: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """How often, where and by how much each fixed kernel passes its bias; how each random one fares in its group."""
    windows, length = _windows(values), len(values)
    pool = np.stack([np.ones(length), np.linspace(-1, 1, length)], axis=1).astype(np.float32) / length
    mean = pool[:, 0].copy()
    excess = (FIXED @ windows - biases).reshape(-1, length)
    passed = (excess > 0).astype(np.float32)
    share, position = (passed @ pool).T
    size = np.multiply(excess, passed, out=excess) @ mean
    responses = (rivals @ windows).reshape(-1, RIVALS, length)
    won = ((responses == responses.max(1, keepdims=True)) * responses).reshape(-1, length) @ mean
    lowest = (responses == responses.min(1, keepdims=True)) & (responses < -1e-5)
    lost = lowest.astype(np.float32).reshape(-1, length) @ mean
    roots = np.sqrt(np.abs(np.concatenate([size / (share + 1e-6), won, lost])))
    return np.concatenate([share, position / (share + 1e-6), roots])


def _windows(values: np.ndarray) -> np.ndarray:
    """(dilation, tap, time), with the end values repeated outwards."""
    return values.astype(np.float32).take(OFFSETS + np.arange(len(values)), mode="clip")
