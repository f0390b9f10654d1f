"""Turns points of the unit cube into settings that a model accepts, and back."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from worker.ml.contract import Params

# Settings move in steps of at least this share of their range. Closer values train to the same model, near enough,
# and a converging swarm would otherwise spend its budget on them.
STEP = 1 / 24


class Dimension(Protocol):
    """The catalogue's `Setting`, as far as a search needs it."""

    @property
    def name(self) -> str: ...
    @property
    def default(self) -> Any: ...
    @property
    def scale(self) -> str: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...
    @property
    def choices(self) -> tuple[Any, ...]: ...
    @property
    def multiple_of(self) -> str: ...


class Space:
    def __init__(self, dimensions: Sequence[Dimension]) -> None:
        self.dimensions = tuple(dimensions)
        self.defaults: Params = {each.name: each.default for each in dimensions}

    def encode(self, params: Params) -> np.ndarray:
        return np.array([_to_unit(each, params[each.name]) for each in self.dimensions])

    def decode(self, point: np.ndarray) -> Params:
        params = {each.name: _from_unit(each, at) for each, at in zip(self.dimensions, point.tolist(), strict=True)}
        for each in self.dimensions:
            if each.multiple_of:
                params[each.name] = _nearest_multiple(each, params[each.name], params[each.multiple_of])
        return params

    def key(self, params: Params) -> str:
        """Equal for the same configuration, also after a trip through JSON, which may reorder it."""
        return repr([params[each.name] for each in self.dimensions])


def _ends(dimension: Dimension) -> tuple[float, float]:
    """The range as it is searched. Half a unit more at each end gives the end integers their share."""
    margin = 0.5 if dimension.scale.endswith("integer") else 0
    return _warp(dimension, dimension.low - margin), _warp(dimension, dimension.high + margin)


def _warp(dimension: Dimension, value: float) -> float:
    return math.log(value) if dimension.scale.startswith("log") else value


def _to_unit(dimension: Dimension, value: Any) -> float:
    if dimension.scale == "choice":
        choices = dimension.choices
        return (choices.index(value) + 0.5) / len(choices) if value in choices else 0.5
    low, high = _ends(dimension)
    value = min(max(value, dimension.low), dimension.high)
    return (_warp(dimension, value) - low) / (high - low) if high > low else 0.5


def _from_unit(dimension: Dimension, at: float) -> Any:
    if dimension.scale == "choice":
        return dimension.choices[min(max(int(at * len(dimension.choices)), 0), len(dimension.choices) - 1)]
    if not dimension.scale.endswith("integer") or dimension.high - dimension.low > 1 / STEP:
        home = _to_unit(dimension, dimension.default)
        at = home + round((at - home) / STEP) * STEP
        if at == home and dimension.low <= dimension.default <= dimension.high:
            return dimension.default
    low, high = _ends(dimension)
    value = low + at * (high - low)
    value = math.exp(value) if dimension.scale.startswith("log") else value
    if dimension.scale.endswith("integer"):
        return int(min(max(round(value), dimension.low), dimension.high))
    return float(min(max(float(f"{value:.3g}"), dimension.low), dimension.high))


def _nearest_multiple(dimension: Dimension, value: int, divisor: int) -> int:
    below, above = value // divisor * divisor, -(-value // divisor) * divisor
    inside = [each for each in (below, above) if dimension.low <= each <= dimension.high]
    allowed = [each for each in dimension.choices or inside if each and each % divisor == 0]
    return min(allowed, key=lambda each: abs(each - value), default=above)
