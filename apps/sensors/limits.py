from dataclasses import dataclass

import numpy as np

from apps.sensors.readings import Quality, Readings


@dataclass(frozen=True)
class Limits:
    """A reading at or beyond a limit exceeds it."""

    warning: float | None
    alarm: float | None
    falling: bool = False

    @property
    def levels(self) -> dict[str, float]:
        """The limits that are set, mildest first."""
        both = {"warning": self.warning, "alarm": self.alarm}
        return {level: limit for level, limit in both.items() if limit is not None}

    @property
    def sign(self) -> int:
        return -1 if self.falling else 1

    def hazard(self, readings: Readings) -> np.ndarray:
        """Values turned so that higher is worse. Over range means at least full scale, so it tops any high limit."""
        if self.falling:
            return -readings.values
        over_range = readings.qualities == Quality.OVER_RANGE
        return np.where(over_range, np.inf, readings.values) if over_range.any() else readings.values

    def are_reached_by(self, readings: Readings) -> bool:
        return any((self.hazard(readings) >= self.sign * limit).any() for limit in self.levels.values())

    def catches_more_than(self, other: "Limits") -> bool:
        """Whether some reading that these limits register was let through by the other."""
        return any(
            self.falling != other.falling or self.sign * limit < self.sign * other.levels.get(level, self.sign * np.inf)
            for level, limit in self.levels.items()
        )
