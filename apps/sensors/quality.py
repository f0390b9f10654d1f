"""How far a sensor's record can be trusted: coverage, gaps, stuck stretches, sampling rate and conflicts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import Max

from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.readings import EARLIEST, Quality, Readings
from apps.sensors.selection import period
from apps.sensors.statistics import Statistics
from apps.sites.models import Site
from minesafety.epoch import DAY, HOUR
from minesafety.refusal import Refusal

MOST_LISTED = 20
USUAL_READINGS = 1_000_000  # how many the default period holds, so that its page is quick
STUCK_AFTER = 2 * HOUR  # without a change
BRIEF_GAP = 600_000  # ms: a few missed readings do not end a stuck stretch


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    value: float | None = None

    @property
    def seconds(self) -> float:
        return (self.end - self.start) / 1000


@dataclass
class Stretches:
    """All are counted, and the longest kept."""

    count: int = 0
    seconds: float = 0
    longest: list[Stretch] = field(default_factory=list)

    def add(self, starts: np.ndarray, ends: np.ndarray, values: np.ndarray | None = None) -> None:
        self.count += len(starts)
        self.seconds += int((ends - starts).sum()) / 1000
        for row in np.argsort(starts - ends, kind="stable")[:MOST_LISTED]:
            self.longest.append(Stretch(int(starts[row]), int(ends[row]), values if values is None else values[row]))
        self.longest = sorted(self.longest, key=lambda stretch: -stretch.seconds)[:MOST_LISTED]


@dataclass(frozen=True)
class Conflict:
    time: int
    readings: list[dict[str, Any]]  # each with its value and quality


class DataQuality:
    def __init__(self, sensor: Sensor, start: int, end: int) -> None:
        self.figures = Statistics(sensor, start, end)
        self.gaps, self.stuck = Stretches(), Stretches()
        self.counts = {quality.word: 0 for quality in Quality}
        self.conflicting = 0
        self.conflicts: list[Conflict] = []
        self._steps: Counter[int] = Counter()
        self._covered_to = start
        self._unchanged: Stretch | None = None  # the run that the next part may continue
        for part in store.spells(sensor, start, self.figures.end):
            self.figures.add(part)
            self._add_stored(part.stored)
            if len(part.measured):
                self._add_gaps(part.since, part.until)
                self._add_stuck(part.since, part.until, part.measured.values)
        closing = np.array([self.figures.end])
        self._add_gaps(closing, closing)
        self._add_stuck(closing, closing, np.array([np.nan]))

    @property
    def step_seconds(self) -> float | None:
        """The median time between readings."""
        steps = sorted(self._steps)
        counts = np.cumsum([self._steps[step] for step in steps])
        return steps[int(np.searchsorted(counts, counts[-1] / 2))] / 1000 if steps else None

    def _add_stored(self, stored: Readings) -> None:
        for quality in Quality:
            self.counts[quality.word] += int(np.count_nonzero(stored.qualities == quality.value))
        steps = np.diff(stored.times)
        distinct, counts = np.unique(steps[steps > 0], return_counts=True)
        self._steps.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
        moments = np.unique(stored.times[1:][steps == 0])
        self.conflicting += len(moments)
        for moment in moments[: MOST_LISTED - len(self.conflicts)].tolist():
            rivals = stored.between(moment, moment + 1)[:MOST_LISTED]
            said = [
                {"value": None if np.isnan(value) else value, "quality": Quality(quality).word}
                for value, quality in zip(rivals.values.tolist(), rivals.qualities.tolist(), strict=True)
            ]
            self.conflicts.append(Conflict(moment, said))

    def _add_gaps(self, since: np.ndarray, until: np.ndarray) -> None:
        before = np.append(self._covered_to, until[:-1])
        rows = np.flatnonzero(since > before)
        self.gaps.add(before[rows], since[rows])
        self._covered_to = int(until[-1])

    def _add_stuck(self, since: np.ndarray, until: np.ndarray, values: np.ndarray) -> None:
        if self.figures.sensor.kind == "state":  # a fan that stays on is not stuck
            return
        if run := self._unchanged:
            since, until = np.append(run.start, since), np.append(run.end, until)
            values = np.append(np.array(run.value), values)
        lasts = np.flatnonzero((values[1:] != values[:-1]) | (since[1:] - until[:-1] > BRIEF_GAP))
        firsts = np.append(0, lasts + 1)
        self._unchanged = Stretch(int(since[firsts[-1]]), int(until[-1]), float(values[-1]))
        long = np.flatnonzero(until[lasts] - since[firsts[:-1]] >= STUCK_AFTER)
        long = long[~np.isnan(values[lasts[long]])]
        if self.figures.sensor.kind in ("current", "vibration"):  # nor is a machine that stands still
            long = long[values[lasts[long]] != 0]
        self.stuck.add(since[firsts[long]], until[lasts[long]], values[lasts[long]])


def newest_time(site: Site) -> int:
    return site.sensors.aggregate(time=Max("last_time", default=EARLIEST))["time"]


def data_quality(sensor: Sensor, options: Mapping[str, Any], newest: int | None = None) -> DataQuality:
    """For `from` and `to`. Without either: the whole record or, of a very long one, the latest days.

    A caller with many sensors gives `newest`, from `newest_time`.
    """
    if sensor.first_time is None or sensor.last_time is None:
        raise Refusal(f"{sensor.tag} has no readings yet.")
    step = sensor.last_step or 1000
    # Up to where the site's record ends, so that a sensor which fell silent shows its gap.
    newest = newest or newest_time(sensor.site)
    first, last = sensor.first_time, max(newest, sensor.last_time + step)
    if not options.get("from") and not options.get("to"):
        first = max(first, sensor.last_time - max(USUAL_READINGS * step // DAY, 1) * DAY)
    start, end = period(sensor.site, options, first, last)
    if start >= end:
        raise Refusal(f"That period lies outside the readings of {sensor.tag}.")
    return DataQuality(sensor, start, end)
