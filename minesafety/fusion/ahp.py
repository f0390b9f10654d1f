"""The analytic hierarchy process: weights from judgments of one source against another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minesafety.refusal import Refusal

Matrix = list[list[float]]
RANDOM_INDEX = {3: 0.58, 4: 0.90}  # Saaty's mean consistency index of random matrices, by size
CONSISTENT_BELOW = 0.1


class Priorities(NamedTuple):
    weights: list[float]
    consistency_ratio: float

    @property
    def is_consistent(self) -> bool:
        return self.consistency_ratio < CONSISTENT_BELOW


def reciprocal(size: int, upper: Sequence[float]) -> Matrix:
    """The matrix with these judgments above its diagonal, row by row."""
    matrix = np.ones((size, size))
    rows, columns = np.triu_indices(size, 1)
    matrix[rows, columns], matrix[columns, rows] = upper, 1 / np.array(upper)
    return matrix.tolist()


def checked(matrix: Any, size: int) -> Matrix:
    """The matrix made exact, since people write a third as 0.33."""
    try:
        values = np.array(matrix, float)
    except (TypeError, ValueError, OverflowError):
        values = np.empty(0)
    if values.shape != (size, size) or not ((values >= 0.11) & (values <= 9)).all():
        raise Refusal(f"This judgment matrix needs {size} rows of {size} numbers, each from 1/9 to 9.")
    if not np.allclose(values * values.T, 1, atol=0.04):
        raise Refusal("A judgment matrix has ones on its diagonal, and below it the reciprocals of what is above.")
    return reciprocal(size, np.where(values >= 1, values, 1 / values.T)[np.triu_indices(size, 1)].tolist())


def priorities(matrix: Matrix) -> Priorities:
    """The principal eigenvector. Two sources cannot contradict each other, so their ratio is 0."""
    size = len(matrix)
    values, vectors = np.linalg.eig(matrix)
    principal = values.real.argmax()
    weights = np.abs(vectors[:, principal].real)
    ratio = (values.real[principal] - size) / (size - 1) / RANDOM_INDEX[size] if size > 2 else 0
    return Priorities((weights / weights.sum()).tolist(), max(round(float(ratio), 9), 0.0))
