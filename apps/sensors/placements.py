"""Where sensors were, beside which others and under which limits, at any time. `apps.alarms.moves` changes it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apps.sensors.limits import Limits
from apps.sensors.models import Placement, Sensor
from apps.sensors.readings import LATEST
from apps.sensors.timeline import Period, clipped
from apps.sites.models import Site


class Neighbours(NamedTuple):
    """The other sensors in the same airway, of every kind, the nearest first. Some may share its position."""

    upwind: tuple[Sensor, ...] = ()
    downwind: tuple[Sensor, ...] = ()

    @property
    def nearest_first(self) -> list[Sensor]:
        steps = [*enumerate(self.upwind), *enumerate(self.downwind)]
        return [sensor for _, sensor in sorted(steps, key=lambda pair: pair[0])]


class Whereabouts:
    """All of a site's placements from one query, for asking about many sensors."""

    def __init__(self, site: Site | int, sensors: Iterable[Sensor] = ()) -> None:
        """A caller who holds all of the site's `sensors` spares loading them again."""
        rows, known = Placement.objects.filter(sensor__site=site), {sensor.pk: sensor for sensor in sensors}
        self._rows: dict[int, list[Placement]] = defaultdict(list)
        self._airways: dict[str, set[int]] = defaultdict(set)  # the sensors that were ever in each
        for row in (rows if known else rows.select_related("sensor")).order_by("since", "pk"):
            row.sensor = known.get(row.sensor_id) or row.sensor
            self._rows[row.sensor_id].append(row)
            self._airways[row.airway].add(row.sensor_id)

    def at(self, sensor_id: int, time: int) -> Placement | None:
        return next((row for row in reversed(self._rows.get(sensor_id, ())) if row.since <= time), None)

    def periods(self, sensor_id: int, start: int, end: int) -> list[Period[Placement]]:
        return clipped(((row.since, row) for row in self._rows.get(sensor_id, ())), start, end)

    def neighbours(self, sensor_id: int, time: int) -> Neighbours:
        own = self.at(sensor_id, time)
        if own is None or not own.airway:
            return Neighbours()
        rows = (self.at(other, time) for other in self._airways[own.airway])
        in_order = sorted((row for row in rows if row and row.airway == own.airway), key=lambda row: row.order)
        sensors, index = [row.sensor for row in in_order], in_order.index(own)
        return Neighbours(tuple(reversed(sensors[:index])), tuple(sensors[index + 1 :]))

    def neighbour_periods(self, sensor_id: int, start: int, end: int) -> list[Period[Neighbours]]:
        airways = {row.airway for row in self._rows.get(sensor_id, ())} - {""}
        others = {other for airway in airways for other in self._airways[airway]}
        changes = {row.since for other in others for row in self._rows[other] if start < row.since < end}
        return clipped(((time, self.neighbours(sensor_id, time)) for time in sorted({start, *changes})), start, end)

    def all_at(self, time: int) -> dict[int, Placement]:
        return {sensor_id: row for sensor_id in self._rows if (row := self.at(sensor_id, time))}


def limits_at(sensor: Sensor, time: int) -> Limits:
    return sensor.timeline.at(time)


def current_placements(site: Site) -> dict[int, Placement]:
    """By sensor id, for those that have one. A retired sensor's has no airway."""
    return Whereabouts(site).all_at(LATEST)


def airways(placements: Iterable[Placement]) -> dict[str, Sequence[Placement]]:
    """By name: what is in each, in the direction of the air."""
    found: dict[str, list[Placement]] = defaultdict(list)
    for row in sorted((row for row in placements if row.airway), key=lambda row: (row.airway, row.order)):
        found[row.airway].append(row)
    return dict(found)
