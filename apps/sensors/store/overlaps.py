"""How a source's readings compare with what else is stored for the same moments."""

from dataclasses import dataclass, field

import numpy as np

from apps.sensors.models import Sensor, Source
from apps.sensors.readings import Readings
from apps.sensors.store.codec import decode
from apps.sensors.store.reading import Span, View, in_unit, read

MOST_LISTED = 1000


@dataclass(frozen=True)
class Conflict:
    sensor: Sensor
    readings: Readings  # two or more, of one moment, in the sensor's unit


@dataclass
class Overlaps:
    repeated: int = 0  # readings that another source already holds
    conflicting: int = 0  # moments with more than one value
    conflicts: list[Conflict] = field(default_factory=list)  # the first of those

    def add(self, sensor: Sensor, source: Source, view: View, spans: list[Span], suspect_itself: bool) -> None:
        """`suspect_itself` says that the source may hold two values for one moment."""
        others = View(view.shown - {source.pk}, view.hidden | {source.pk})
        theirs = np.array([span[:2] for span in spans if span.source != source.pk], np.int64).reshape(-1, 2)
        seen: set[int] = set()
        for first, last, _, _, pk in sorted(span for span in spans if span.source == source.pk):
            if suspect_itself or ((theirs[:, 0] <= last) & (theirs[:, 1] >= first)).any():
                unit, *blobs = source.chunks.values_list("unit", "outline", "parquet").get(pk=pk)
                mine, stored = in_unit(sensor, unit, decode(*blobs)), read(sensor, first, last + 1, others)
                together = Readings.join([stored, mine]).in_order()
                self.repeated += len(stored) + len(mine) - len(together)
                self._note(sensor, read(sensor, first, last + 1, view) if suspect_itself else together, mine, seen)

    def _note(self, sensor: Sensor, together: Readings, mine: Readings, seen: set[int]) -> None:
        doubled = together.times[1:][together.times[1:] == together.times[:-1]]
        moments = sorted(set(np.intersect1d(doubled, mine.times).tolist()) - seen) if len(doubled) else []
        seen.update(moments)
        self.conflicting += len(moments)
        for moment in moments[: MOST_LISTED - len(self.conflicts)]:
            rows = np.arange(*np.searchsorted(together.times, [moment, moment + 1]))  # a copy, which frees the rest
            self.conflicts.append(Conflict(sensor, together[rows]))
