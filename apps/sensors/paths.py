"""Readings as the paths of an SVG, for small curves on screen and for charts on paper."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from apps.sensors.charts import range_around
from apps.sensors.lines import Line


@dataclass(frozen=True)
class Canvas:
    """A box that has time across and values up."""

    start: int
    end: int
    low: float
    high: float
    width: int
    height: int

    @classmethod
    def around(cls, start: int, end: int, values: np.ndarray, width: int, height: int) -> "Canvas":
        return cls(start, end, *range_around(values), width, height)

    def share(self, value: Any) -> Any:
        """Of the height, from the bottom."""
        return (value - self.low) / (self.high - self.low)

    def line(self, line: Line, is_stepped: bool) -> str:
        is_break = np.isnan(line.values)
        begins = np.append(True, is_break)[:-1][~is_break].tolist()
        onward = "H%.1fV%.1f" if is_stepped else "L%.1f %.1f"
        # "h0" makes a dot of a reading that stands alone.
        moves = "".join(["M%.1f %.1fh0" if is_first else onward for is_first in begins])
        points = zip(self._x(line.times[~is_break]), self._y(line.values[~is_break]), strict=True)
        return moves % tuple(chain.from_iterable(points))  # one call, as a chart has a thousand numbers

    def marks(self, times: Any, values: Any, outline: str) -> str:
        return "".join(f"M{x} {y}{outline}" for x, y in zip(self._x(times), self._y(values), strict=True))

    def bands(self, spans: np.ndarray) -> str:
        """Of the full height, for rows of start and end."""
        return "".join(f"M{first} 0H{last}V{self.height}H{first}z" for first, last in self._x(spans))

    def level(self, value: float, start: int | None = None, end: int | None = None) -> str:
        first, last = self._x([self.start if start is None else start, self.end if end is None else end])
        return f"M{first} {self._y(value)}H{last}"

    def _x(self, times: Any) -> Any:
        return np.round((np.asarray(times) - self.start) / (self.end - self.start) * self.width, 1).tolist()

    def _y(self, values: Any) -> Any:
        return np.round((1 - self.share(np.asarray(values, float))) * self.height, 1).tolist()
