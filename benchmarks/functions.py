"""The test functions of the optimiser papers. Each takes one position a row."""

from collections.abc import Callable
from dataclasses import dataclass

import minionpy
import numpy as np

Objective = Callable[[np.ndarray], np.ndarray | list[float]]


@dataclass(frozen=True)
class Function:
    name: str
    evaluate: Objective
    dimensions: int
    bound: float  # the box is [-bound, bound] on every axis
    optimum: float


def cec2022(dimensions: int = 20) -> list[Function]:
    def wrap(number: int) -> Function:
        function = minionpy.CEC2022Functions(number, dimensions)
        return Function(f"F{number}", lambda x: function(x.tolist()), dimensions, 100, function.f_opt)

    return [wrap(number) for number in range(1, 13)]


def classic(*, shifted: bool, dimensions: int = 10) -> list[Function]:
    """Table 1 of the IBKA paper. Shifting moves each optimum by up to 60% of the way to a wall, on every axis."""
    axis, noise = np.arange(1, dimensions + 1), np.random.default_rng(7)
    formulas: list[tuple[Objective, float]] = [
        (lambda x: (x**2).sum(1), 100),
        (lambda x: np.abs(x).sum(1) + np.abs(x).prod(1), 10),
        (lambda x: (x.cumsum(1) ** 2).sum(1), 100),
        (lambda x: np.abs(x).max(1), 100),
        (lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (x[:, :-1] - 1) ** 2).sum(1), 30),
        (lambda x: ((x + 0.5) ** 2).sum(1), 100),
        (lambda x: (axis * x**4).sum(1) + noise.random(len(x)), 1.28),
        (_schwefel, 500),
        (lambda x: (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(1), 5.12),
        (_ackley, 32),
        (lambda x: (x**2).sum(1) / 4000 - np.cos(x / np.sqrt(axis)).prod(1) + 1, 600),
        (_penalised, 50),
    ]

    def wrap(number: int, formula: Objective, bound: float) -> Function:
        shift = np.random.default_rng(number).uniform(-0.6, 0.6, dimensions) * bound * shifted
        return Function(f"F{number}", lambda x: formula(x - shift), dimensions, bound, 0)

    return [wrap(number, *row) for number, row in enumerate(formulas, 1)]


def _schwefel(x: np.ndarray) -> np.ndarray:
    # Outside its box the function falls below its optimum, so a shift wraps round. The constant makes the optimum 0.
    x = (x + 500) % 1000 - 500
    return (418.9828872724338 - x * np.sin(np.sqrt(np.abs(x)))).sum(1)


def _ackley(x: np.ndarray) -> np.ndarray:
    return 20 - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(1))) + np.e - np.exp(np.cos(2 * np.pi * x).mean(1))


def _penalised(x: np.ndarray) -> np.ndarray:
    y = 1 + (x + 1) / 4
    waves = 10 * np.sin(np.pi * y) ** 2
    inner = waves[:, 0] + ((y[:, :-1] - 1) ** 2 * (1 + waves[:, 1:])).sum(1) + (y[:, -1] - 1) ** 2
    return np.pi / x.shape[1] * inner + (100 * np.maximum(np.abs(x) - 10, 0) ** 4).sum(1)
