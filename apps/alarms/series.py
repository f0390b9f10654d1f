"""What is judged of a sensor: its values, and how far a barometer has fallen."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from apps.alarms.exceedances import CARRIED
from apps.sensors import store
from apps.sensors.limits import FALLS, Trigger
from apps.sensors.models import Sensor
from apps.sensors.readings import Quality, Readings, now_ms
from apps.sensors.timeline import Timeline
from minesafety.epoch import HOUR


@dataclass(frozen=True)
class Series:
    sensor: Sensor
    timeline: Timeline
    view: store.View
    fall: str = ""  # the rule whose falls these are; blank for the values themselves

    @property
    def window(self) -> int:
        return FALLS.get(self.fall, 0) * HOUR

    def triggers(self, times: np.ndarray) -> dict[tuple[str, str], Trigger]:
        return {key: one for key, one in self.timeline.triggers(times).items() if fall_of(key[0]) == self.fall}

    def reach(self, last: int) -> int:
        """The latest time at which a reading at `last` can change the series."""
        ends = [end for start, end in self.sensor.calibration_spans or () if start <= last < end]
        return max([last + self.window, *ends])

    def pieces(self, start: int, split: int, end: int) -> Iterator[Readings]:
        """In two steps, as the readings from `split` on are seldom needed."""
        steps = [(start - self.window, min(split, end)), (max(split, start - self.window), end)]
        stored = (piece for step in steps if step[0] < step[1] for piece in store.pieces(self.sensor, *step, self.view))
        return _falls(stored, self.window, start) if self.fall else self._with_carried(stored, start, end)

    def _with_carried(self, pieces: Iterable[Readings], start: int, end: int) -> Iterator[Readings]:
        """A reading that is still high when its calibration ends must sound, even if no other follows it."""
        spans = [span for span in self.sensor.calibration_spans or () if start <= span[1] < min(end, now_ms() + 1)]
        for piece in pieces:
            passed = [self._carried(*span) for span in spans if span[1] <= piece.times[-1]]
            spans = spans[len(passed) :]
            yield Readings.join([*passed, piece]).in_order() if passed else piece
        if len(rest := Readings.join([self._carried(*span) for span in spans])):
            yield rest

    def _carried(self, start: int, end: int) -> Readings:
        during = store.read(self.sensor, start, end + 1, self.view)
        during = during[during.measured | ((during.qualities == Quality.CALIBRATION) & ~np.isnan(during.values))]
        latest = during.between(during.times[-1], end) if len(during) else during
        values = latest.values[latest.qualities == Quality.CALIBRATION]
        return Readings.of(np.full(len(values), end), values, CARRIED)


def fall_of(rule: str) -> str:
    return rule if rule in FALLS else ""


def series_of(sensor: Sensor, view: store.View = store.PUBLISHED) -> list[Series]:
    """Those that have ever had a limit."""
    timeline = sensor.timeline
    return [Series(sensor, timeline, view, fall) for fall in sorted(set(map(fall_of, timeline.rules)))]


def _falls(pieces: Iterable[Readings], window: int, start: int) -> Iterator[Readings]:
    """At each measured reading from `start` on: how far it lies below the highest of the window before it."""
    import pandas as pd  # slow to import, and few sensors need it

    recent = Readings.of([], [])
    for piece in pieces:
        fresh = piece[piece.measured & ~np.isnan(piece.values)]
        if not len(fresh):
            continue
        recent = Readings.join([recent[recent.times >= fresh.times[0] - window], fresh])
        pressures = pd.Series(recent.values, recent.times.astype("datetime64[ms]"))
        highest = pressures.rolling(f"{window}ms", closed="both").max().to_numpy()[-len(fresh) :]
        falls = Readings.of(fresh.times, np.round(highest - fresh.values, 9))
        if len(wanted := falls[falls.times >= start]):
            yield wanted
