"""Level one: cut episodes from a sensor's readings at a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from worker.ml.curves.curve import Curve, runs

JOIN_SECONDS = 10 * 60  # pulses this close are one event
HOVER_SECONDS = 60 * 60  # and so are these, if the gas stayed near the threshold between them
HOVER_SHARE = 0.75
LEAST_MARGIN = 15 * 60
MOST_MARGIN = 2 * 60 * 60


@dataclass(frozen=True)
class Span:
    """The first and last reading of an episode, in seconds."""

    start: float
    end: float

    @property
    def margin(self) -> float:
        """How much on each side belongs to its shape: the climb to the threshold, and the tail."""
        return float(np.clip(self.end - self.start, LEAST_MARGIN, MOST_MARGIN))

    def overlaps(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end


def exceedances(curve: Curve, threshold: float, taken: Sequence[Span] = ()) -> list[Span]:
    """Every reading at or above `threshold` lies in exactly one of these, unless it is in one that is `taken`."""
    free = np.ones(len(curve), bool)
    for span in taken:
        free[np.searchsorted(curve.times, span.start) : np.searchsorted(curve.times, span.end, side="right")] = False
    first, last = runs((curve.values >= threshold) & free)
    if not len(first):
        return []
    pause = curve.times[first[1:]] - curve.times[last[:-1]]
    lowest = np.minimum.reduceat(curve.values[: first[-1] + 1], first)[:-1]
    joined = (pause <= JOIN_SECONDS) | ((pause <= HOVER_SECONDS) & (lowest >= HOVER_SHARE * threshold))
    joined &= np.logical_and.reduceat(free[: first[-1] + 1], first)[:-1]
    opens, closes = np.append(True, ~joined), np.append(~joined, True)
    starts, ends = curve.times[first[opens]], curve.times[last[closes]]
    return [Span(float(start), float(end)) for start, end in zip(starts, ends, strict=True)]


def cut(curve: Curve, span: Span) -> Curve:
    """The curve that level two sees."""
    return curve.between(span.start - span.margin, span.end + span.margin)
