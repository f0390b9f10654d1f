"""A period cut wherever a sensor's place or limits changed, so that no figure mixes two places or two limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from apps.sensors.limits import Limits
from apps.sensors.models import Placement, Sensor
from apps.sensors.placements import Whereabouts
from apps.sensors.readings import LATEST
from apps.sensors.statistics import Statistics, statistics, statistics_each
from apps.sensors.timeline import clipped


@dataclass
class Stint:
    sensor: Sensor
    start: int
    end: int
    place: str
    is_retired: bool
    limits: Limits

    @cached_property
    def figures(self) -> Statistics:
        return statistics(self.sensor, self.start, self.end)

    @property
    def has_data(self) -> bool:
        return bool(self.figures.count or self.figures.covered)

    @property
    def is_shown(self) -> bool:
        """Nothing is expected of a retired sensor."""
        return not self.is_retired or bool(self.figures.count)

    @property
    def level(self) -> str:
        """The worst that it reached."""
        peak = self.figures.peak
        if peak is None:
            return ""
        return self.limits.level_at(float("inf") if peak.value is None or peak.over_range else peak.value)


def with_figures(stints: Sequence[Stint]) -> Iterator[Stint]:
    """Each in turn, with its figures worked out. Asked one by one, each would make queries of its own."""
    unread = [stint for stint in stints if "figures" not in vars(stint)]
    each = statistics_each((stint.sensor, stint.start, stint.end) for stint in unread)
    for stint in stints:
        if "figures" not in vars(stint):
            stint.figures = next(each)
        yield stint


def place_at(sensor: Sensor, whereabouts: Whereabouts, time: int) -> str:
    """A sensor's name is its present place, so it stands in only where no move has been recorded."""
    if placement := whereabouts.at(sensor.pk, time):
        return placement.place
    return "" if whereabouts.at(sensor.pk, LATEST) else sensor.name


def stints_of(sensor: Sensor, whereabouts: Whereabouts, start: int, end: int) -> list[Stint]:
    timeline = sensor.timeline

    def holding(time: int) -> tuple[str, bool, Limits]:
        placement = whereabouts.at(sensor.pk, time)
        is_retired = placement is not None and placement.action == Placement.Action.RETIRED
        return place_at(sensor, whereabouts, time), is_retired, timeline.at(time)

    changes = {period[0] for period in (*timeline.periods(start, end), *whereabouts.periods(sensor.pk, start, end))}
    periods = clipped(((time, holding(time)) for time in sorted(changes)), start, end)
    return [Stint(sensor, first, last, *held) for first, last, held in periods]
