"""The weeks in which a zone showed no sign of fire. They are judged again only when what they rest on changes."""

from collections.abc import Iterator
from hashlib import sha256

from apps.fire.inputs import Input
from apps.fire.models import Zone
from apps.sensors import store
from minesafety.epoch import DAY
from minesafety.fusion.baseline import HABIT_DAYS
from minesafety.fusion.evidence import WARM_UP
from minesafety.fusion.scoring import METHOD

WEEK = 7 * DAY


def weeks(start: int, end: int) -> Iterator[tuple[int, int]]:
    """The first and last moment of each. They are cut at the same times, whatever period is asked for."""
    while start < end:
        following = min((start // WEEK + 1) * WEEK, end)
        yield start, following - 1
        start = following


class CalmWeeks:
    def __init__(self, zone: Zone, inputs: list[Input]) -> None:
        self.zone, self.inputs = zone, inputs
        # Before any readings are read, so that those which arrive meanwhile leave their week to be judged again.
        self.spans = store.PUBLISHED.spans([one.sensor for one in inputs])

    def has(self, first: int, last: int) -> bool:
        return self.zone.calm_weeks.get(str(first // WEEK)) == self._digest(first, last)

    def add(self, first: int, last: int) -> None:
        self.zone.calm_weeks[str(first // WEEK)] = self._digest(first, last)
        Zone.objects.filter(pk=self.zone.pk).update(calm_weeks=self.zone.calm_weeks)

    def _digest(self, first: int, last: int) -> str:
        basis: list[object] = [METHOD, self.zone.fusion_rule, first, last]
        for one in sorted(self.inputs, key=lambda one: one.sensor.pk):
            sensor, since = one.sensor, first - WARM_UP - (HABIT_DAYS + 1) * DAY - (one.hold or 0)
            periods = [*self.spans[sensor.pk], *(sensor.calibration_spans or ())]
            basis += [sensor.pk, sensor.kind, sensor.unit, one.hold]
            basis += sorted(tuple(each) for each in periods if each[0] <= last and each[1] >= since)
        return sha256(repr(basis).encode()).hexdigest()[:16]
