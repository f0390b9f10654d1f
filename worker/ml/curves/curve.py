"""One stretch of readings, and the class names that carry a meaning for the models."""

from dataclasses import dataclass

import numpy as np

UNKNOWN = "unknown"
STUCK = "stuck_sensor"
SENSOR_CAUSES = frozenset({"irregular_calibration", "sensor_impact", STUCK})
GAS_CAUSES = frozenset({"drilling_outburst", "reverse_wind_drill", "local_wind_stoppage", "roof_collapse"})


@dataclass(frozen=True)
class Curve:
    times: np.ndarray  # seconds from any origin, rising
    values: np.ndarray  # finite

    def __len__(self) -> int:
        return len(self.times)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def interval(self) -> float:
        """The usual time between readings, in seconds."""
        return float(np.median(np.diff(self.times))) if len(self) > 1 else 1.0

    def between(self, start: float, end: float) -> "Curve":
        """The readings from `start` to `end`, both included."""
        part = slice(self.times.searchsorted(start), self.times.searchsorted(end, side="right"))
        return Curve(self.times[part], self.values[part])


def runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last index of each run of True."""
    edges = np.diff(mask.astype(np.int8), prepend=0, append=0)
    return np.flatnonzero(edges == 1), np.flatnonzero(edges == -1) - 1
