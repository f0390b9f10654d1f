"""A sensor's limits through time. Every reading is judged by those in force at its own time."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from apps.sensors.limits import LEVEL_NAMES, Limits, Trigger
from apps.sensors.readings import EARLIEST, LATEST
from minesafety.formats import check_format

FORMAT = 1  # of `Sensor.earlier_limits`
NEVER = Trigger(np.nan, np.inf, np.inf, np.inf)
Thing = TypeVar("Thing")
Period = tuple[int, int, Thing]  # from, up to but not including, and what held


def clipped(starts: Iterable[tuple[int, Thing]], start: int, end: int) -> list[Period[Thing]]:
    """Things that each hold from a time until the next, as periods within a range. Equal neighbours are joined."""
    changes: list[tuple[int, Thing]] = []
    for since, thing in starts:
        if not changes or changes[-1][1] != thing:
            changes.append((since, thing))
    untils = [*(since for since, _ in changes[1:]), LATEST]
    periods = ((max(since, start), min(until, end), it) for (since, it), until in zip(changes, untils, strict=False))
    return [period for period in periods if period[0] < period[1]]


class Timeline(NamedTuple):
    starts: tuple[int, ...]  # the first is EARLIEST
    limits: tuple[Limits, ...]

    @classmethod
    def load(cls, earlier: dict[str, Any] | None, present: Limits) -> "Timeline":
        if earlier:
            check_format(earlier["format"], FORMAT, "The history of a sensor's limits")
        rows = earlier["periods"] if earlier else []
        before = (Limits(**row["limits"])._replace(kind=present.kind).in_unit(present.unit) for row in rows)
        return cls((EARLIEST, *(row["until"] for row in rows)), (*before, present))

    def earlier(self) -> dict[str, Any] | None:
        """All but the present limits, to store."""
        rows = [
            {"until": until, "limits": one._asdict()} for until, one in zip(self.starts[1:], self.limits, strict=False)
        ]
        return {"format": FORMAT, "periods": rows} if rows else None

    def at(self, time: int) -> Limits:
        return self.limits[bisect_right(self.starts, time, lo=1) - 1]

    def periods(self, start: int = EARLIEST, end: int = LATEST) -> list[Period[Limits]]:
        return clipped(zip(self.starts, self.limits, strict=True), start, end)

    def changed(self, since: int, limits: Limits) -> "Timeline":
        """With these limits from `since` on, in place of any that were dated later."""
        kept = [(start, one) for start, _, one in self.periods(EARLIEST, since)]
        starts, _, all_limits = zip(*clipped([*kept, (since, limits)], EARLIEST, LATEST), strict=True)
        return Timeline(starts, all_limits)

    @property
    def rules(self) -> set[str]:
        return {rule for limits in self.limits for rule, _ in limits.triggers}

    def triggers(self, times: np.ndarray) -> dict[tuple[str, str], Trigger]:
        """For these sorted times. Where they span a change, each field is an array with a number for each."""
        ends = (times[0], times[-1]) if len(times) else (LATEST, LATEST)
        first, last = (bisect_right(self.starts, time, lo=1) - 1 for time in ends)
        if first == last:
            return self.limits[first].triggers
        spanned = [limits.triggers for limits in self.limits[first : last + 1]]
        which = np.searchsorted(self.starts[first + 1 : last + 1], times, side="right")
        keys = sorted({key for each in spanned for key in each}, key=lambda key: list(LEVEL_NAMES).index(key[1]))
        return {key: Trigger(*np.array([each.get(key, NEVER) for each in spanned])[which].T) for key in keys}
