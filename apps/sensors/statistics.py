"""A sensor's figures for a period, from every reading. Reports and the data-quality page share them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from django.utils import timezone

from apps.sensors import store
from apps.sensors.limits import FALLS, LEVEL_NAMES, sign_of
from apps.sensors.limits import hazard as hazard_of
from apps.sensors.models import Sensor
from apps.sensors.readings import Quality, Readings, to_ms
from apps.sensors.store.spells import spells_each
from apps.sensors.timeline import Timeline


@dataclass(frozen=True)
class Peak:
    """The most hazardous measured reading: the highest or, where low values are the danger, the lowest."""

    time: int
    value: float | None  # none for an over-range reading with no number
    over_range: bool


@dataclass
class Statistics:
    """Times are milliseconds. What was not measured is None, never zero."""

    sensor: Sensor
    start: int
    end: int
    count: int = 0
    unmeasured: int = 0  # of those: the bad ones, and those taken in calibration
    covered: int = 0
    peak: Peak | None = None
    _beyond: dict[str, int] = field(default_factory=dict)
    _area: float = 0
    _numbered: int = 0  # the time for which a number stood
    _peak_rank: tuple[float, float] = (-np.inf, -np.inf)

    def __post_init__(self) -> None:
        # What is still to come is not missing.
        known_to = max(to_ms(timezone.now().replace(microsecond=0)), (self.sensor.last_time or 0) + 1000)
        self.end = min(self.end, known_to) if self.start < known_to else self.end

    @property
    def coverage(self) -> float:
        return self.covered / (self.end - self.start)

    @property
    def mean(self) -> float | None:
        """Weighted by time."""
        return self._area / self._numbered if self._numbered else None

    @property
    def seconds_beyond(self) -> dict[str, float | None]:
        """Beyond each level as it then stood, so the warning's time includes the alarm's."""
        known = self._beyond if self.peak or self.covered else {}
        return {level: known[level] / 1000 if level in known else None for level in LEVEL_NAMES}

    def add(self, part: store.Spells) -> None:
        readings, lengths, timeline = part.measured, part.lengths, self.sensor.timeline
        self.count += len(part.stored)
        self.unmeasured += len(part.stored) - int(np.count_nonzero(part.stored.measured))
        self.covered += int(lengths.sum())
        self._add_time_beyond(timeline, readings, lengths)
        blank = np.isnan(readings.values)
        numbered = ~blank if blank.any() else True  # a sum with a mask is much slower
        self._numbered += int(lengths.sum(where=numbered))
        self._area += float((readings.values * lengths).sum(where=numbered))
        # Only a change-only log vouches that a value from before the period still held within it.
        first = 0 if self.sensor.hold_seconds else int(readings.times.searchsorted(self.start))
        self._note_peak(readings[first:], timeline.at(self.end - 1).hazard(readings[first:]))

    def _add_time_beyond(self, timeline: Timeline, readings: Readings, lengths: np.ndarray) -> None:
        beyond: dict[str, np.ndarray] = {}
        for (rule, level), trigger in timeline.triggers(readings.times).items() if len(readings) else ():
            if rule not in FALLS:
                reached = trigger.is_reached(hazard_of(readings, sign_of(rule)))
                beyond[level] = beyond[level] | reached if level in beyond else reached
        for level, reached in beyond.items():
            self._beyond[level] = self._beyond.get(level, 0) + int(lengths[reached].sum())

    def _note_peak(self, readings: Readings, hazard: np.ndarray) -> None:
        top = np.fmax.reduce(hazard, initial=-np.inf)
        if top < self._peak_rank[0] or not len(rows := np.flatnonzero(hazard == top)):
            return
        # Over-range readings all rank as infinite, and the highest number among them is the one to show.
        numbers = np.fmax(readings.values[rows], -np.inf)
        row, rank = rows[numbers.argmax()], (float(top), float(numbers.max()))
        if rank > self._peak_rank:
            value = None if np.isnan(readings.values[row]) else float(readings.values[row])
            self._peak_rank = rank
            time = max(int(readings.times[row]), self.start)
            self.peak = Peak(time, value, bool(readings.qualities[row] == Quality.OVER_RANGE))


def statistics(sensor: Sensor, start: int, end: int) -> Statistics:
    return next(statistics_each([(sensor, start, end)]))


def statistics_each(periods: Iterable[tuple[Sensor, int, int]]) -> Iterator[Statistics]:
    each = [Statistics(*period) for period in periods]
    for figures, parts in zip(each, spells_each([(one.sensor, one.start, one.end) for one in each]), strict=True):
        for part in parts:
            figures.add(part)
        yield figures
