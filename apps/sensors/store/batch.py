"""The readings of many sensors as one set of arrays, so that a quiet sensor costs no Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from apps.sensors.readings import Readings


@dataclass(frozen=True)
class Batch:
    """Each owner's readings lie together, in order. An owner is a sensor's id, or a position in a list of tags."""

    owners: np.ndarray  # int64
    readings: Readings

    @classmethod
    def sorted(cls, owners: np.ndarray, readings: Readings) -> "Batch":
        order = np.lexsort((readings.times, owners))
        return cls(owners[order], readings[order])

    @classmethod
    def of(cls, parts: Sequence[Readings]) -> "Batch":
        """Each part is owned by its position."""
        return cls.sorted(np.repeat(np.arange(len(parts)), [len(part) for part in parts]), Readings.join(parts))

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, rows: np.ndarray) -> "Batch":
        return Batch(self.owners[rows], self.readings[rows])

    @cached_property
    def starts(self) -> np.ndarray:
        """The first row of each owner."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    @cached_property
    def lasts(self) -> np.ndarray:
        """The last row of each owner."""
        return np.flatnonzero(np.diff(self.owners, append=-1))

    def spread(self, by_owner: np.ndarray) -> np.ndarray:
        """Given a value for each owner that has readings, that value for each row."""
        return np.repeat(by_owner, self.lasts - self.starts + 1)

    def each(self) -> Iterator[tuple[int, Readings]]:
        """Each owner with its readings, less exact repeats."""
        owners, starts, lasts = self.owners[self.starts].tolist(), self.starts.tolist(), self.lasts.tolist()
        for owner, start, last in zip(owners, starts, lasts, strict=True):
            yield owner, self.readings[start : last + 1].in_order()
