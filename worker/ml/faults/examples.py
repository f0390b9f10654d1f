"""Machines at chosen steps, as the arrays that learners read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from worker.ml.faults.data import MODALITIES
from worker.ml.faults.media import descriptors

TYPE_SHOWS = 0.6  # the share of the cap that is left when the type of a failure begins to show


@dataclass(frozen=True)
class Recordings:
    """The newest recording, or photo, at each example."""

    encoded: np.ndarray  # (recording, value), standardised and shared by all examples
    index: np.ndarray  # (example,), -1 where there is none
    wait: np.ndarray  # (example,): its age, from 0 to 1 when it goes stale

    def summary(self, modality: str) -> np.ndarray:
        described = descriptors(modality, self.encoded)
        padded = np.vstack([described, np.full(described.shape[1], np.nan, np.float32)])
        return np.column_stack([padded[self.index], np.where(self.index < 0, np.nan, self.wait)])


@dataclass(frozen=True)
class Examples:
    # (example, window, channel), all NaN where the sensors are silent. The windows are `blocks` spans of the past,
    # oldest first; then trailing statistics, the level now first; and last, for remaining life, the early level.
    windows: np.ndarray
    blocks: int
    axes: np.ndarray | None  # (channel, axis) of wear, for remaining life
    age: np.ndarray  # as a share of the cap; 0 when learning labels
    media: dict[str, Recordings]

    def __len__(self) -> int:
        return len(self.age)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        media = {name: replace(each, index=each.index[rows], wait=each.wait[rows]) for name, each in self.media.items()}
        return replace(self, windows=self.windows[rows], age=self.age[rows], media=media)

    @cached_property
    def present(self) -> np.ndarray:
        """(example, modality)."""
        sensors = ~np.isnan(self.windows[:, self.blocks]).all(1)
        media = [self.media[name].index >= 0 if name in self.media else sensors & False for name in MODALITIES[1:]]
        return np.column_stack([sensors, *media])

    def keeping(self, kept: np.ndarray) -> "Examples":
        """Without the modalities that are false in `kept`, which is (modality,) or (example, modality)."""
        flags = dict(zip(MODALITIES, np.broadcast_to(kept, self.present.shape).T, strict=True))
        media = {name: replace(each, index=np.where(flags[name], each.index, -1)) for name, each in self.media.items()}
        return replace(self, windows=np.where(flags["sensors"][:, None, None], self.windows, np.nan), media=media)

    def sensor_table(self, wide: bool = False) -> np.ndarray:
        """Remaining life is read from the axes of wear: given every channel, a network learns machines by heart."""
        trailing = self.windows[:, self.blocks :]
        if self.axes is None:
            return _flat([trailing])
        return _flat([self.age[:, None], trailing @ self.axes, *([trailing[:, [0, 3, -1]]] if wide else [])])

    def table(self) -> np.ndarray:
        return _flat([self.sensor_table(wide=True), *(each.summary(name) for name, each in self.media.items())])


@dataclass(frozen=True)
class Targets:
    life: np.ndarray  # as a share of the cap, at most 1; NaN when learning labels
    label: np.ndarray  # an index of the classes, -1 where unknown
    classes: int

    def __getitem__(self, rows: np.ndarray) -> "Targets":
        return Targets(self.life[rows], self.label[rows], self.classes)

    @property
    def has_life(self) -> bool:
        return not np.isnan(self.life).all()

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.label[self.label >= 0], minlength=self.classes)

    @property
    def weights(self) -> np.ndarray:
        """Each class weighs the same in all, so that a rare fault is learnt. An unknown label weighs nothing."""
        counts = self.counts
        of_class = counts.sum() / np.maximum(counts * np.count_nonzero(counts), 1)
        return np.append(of_class, 0)[self.label].astype(np.float32)


def _flat(parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([part.reshape(len(part), np.prod(part.shape[1:])) for part in parts], 1, dtype=np.float32)
