"""Readings as the paths of an SVG, for small curves on screen and for charts on paper."""

from dataclasses import dataclass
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
        moves, is_drawing = [], False
        for x, y, is_break in zip(
            self._x(line.times), self._y(line.values), np.isnan(line.values).tolist(), strict=True
        ):
            if not is_break:
                # "h0" makes a dot of a reading that stands alone.
                moves.append(f"M{x} {y}h0" if not is_drawing else f"H{x}V{y}" if is_stepped else f"L{x} {y}")
            is_drawing = not is_break
        return "".join(moves)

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
