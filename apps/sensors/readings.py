"""One sensor's readings as arrays. Times are milliseconds since 1970, UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from django.utils import timezone

from minesafety.epoch import from_ms as from_ms
from minesafety.epoch import to_ms as to_ms

# Open ends of a range, small enough that their difference fits 64 bits.
EARLIEST, LATEST = -(2**61), 2**61
# A reading dated further ahead than this would stand as its sensor's latest, and could seem to end an alarm.
CLOCK_ERROR = 300_000


def now_ms() -> int:
    return to_ms(timezone.now())


class Quality(IntEnum):
    """The numbers are stored, so they never change."""

    GOOD = 0
    UNCERTAIN = 1
    BAD = 2
    CALIBRATION = 3
    OVER_RANGE = 4

    @property
    def word(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Readings:
    times: np.ndarray  # int64
    values: np.ndarray  # float64; NaN where the reading holds no number
    qualities: np.ndarray  # uint8

    @classmethod
    def of(cls, times: Any, values: Any, qualities: Any = Quality.GOOD) -> "Readings":
        times = np.asarray(times, np.int64)
        return cls(times, np.asarray(values, np.float64), np.full(times.shape, qualities, np.uint8))

    @classmethod
    def join(cls, parts: Sequence["Readings"]) -> "Readings":
        if len(parts) < 2:
            return parts[0] if parts else cls.of([], [])
        return cls(
            np.concatenate([part.times for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.qualities for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> "Readings":
        return Readings(self.times[rows], self.values[rows], self.qualities[rows])

    def between(self, start: int, end: int) -> "Readings":
        """Of sorted readings, those from `start` up to but not including `end`."""
        return self[self.times.searchsorted(start) : self.times.searchsorted(end)]

    def in_order(self) -> "Readings":
        """Sorted by time, without exact repeats. Readings that disagree about one moment are all kept."""
        if (self.times[1:] > self.times[:-1]).all():
            return self
        ordered = self[np.argsort(self.times, kind="stable")]
        ordered = ordered[~ordered._repeats()]
        if (ordered.times[1:] == ordered.times[:-1]).any():
            ordered = ordered[np.lexsort((ordered.qualities, ordered.values, ordered.times))]
            ordered = ordered[~ordered._repeats()]
        return ordered

    def _repeats(self) -> np.ndarray:
        this, last = self[1:], self[:-1]
        same_value = (this.values == last.values) | (np.isnan(this.values) & np.isnan(last.values))
        return np.r_[False, (this.times == last.times) & same_value & (this.qualities == last.qualities)]

    @property
    def measured(self) -> np.ndarray:
        """Which readings speak of the mine's air, as a faulty or calibrating sensor's do not."""
        # Against the enum itself, NumPy would first widen every byte to 64 bits, which takes ten times as long.
        in_range = (self.qualities <= Quality.UNCERTAIN.value) & ~np.isnan(self.values)
        return in_range | (self.qualities == Quality.OVER_RANGE.value)
