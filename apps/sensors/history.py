"""A sensor's limits, places and neighbours through time, to show and to export."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from apps.sensors.limits import LIMIT_FIELDS
from apps.sensors.models import Sensor, SensorChange
from apps.sensors.placements import Whereabouts
from apps.sensors.readings import EARLIEST, LATEST, from_ms
from apps.sensors.timeline import Period
from apps.sites.models import Site
from minesafety.tables import csv_lines

MOST_CHANGES = 200
COLUMNS = ("sensor", "from", "to", "place", "airway", "position", "retired", "kind", "unit", *LIMIT_FIELDS)


class Dated(NamedTuple):
    start: int | None  # none where it always held
    end: int | None  # none where it still does
    what: Any


@dataclass(frozen=True)
class History:
    """Each list has the newest first."""

    limits: list[Dated]
    places: list[Dated]
    neighbours: list[Dated]
    changes: list[SensorChange]


def history_of(sensor: Sensor) -> History:
    places = Whereabouts(sensor.site_id)
    return History(
        _dated(sensor.timeline.periods()),
        _dated(places.periods(sensor.pk, EARLIEST, LATEST)),
        _dated(places.neighbour_periods(sensor.pk, EARLIEST, LATEST)),
        list(sensor.changes.all()[:MOST_CHANGES]),
    )


def history_csv(site: Site, sensors: Iterable[Sensor], start: int, end: int) -> Iterator[str]:
    places = Whereabouts(site)

    def rows() -> Iterator[tuple[Any, ...]]:
        for sensor in sensors:
            periods: list[Period[Any]] = [*sensor.timeline.periods(start, end), *places.periods(sensor.pk, start, end)]
            times = sorted({since for since, _, _ in periods})
            for since, until in zip(times, [*times[1:], end], strict=True):
                at, limits = places.at(sensor.pk, since), sensor.timeline.at(since)
                where = (
                    (at.place, at.airway, at.position, at.action == "retired") if at else (sensor.name, "", "", False)
                )
                span = (iso_or_blank(site, since), iso_or_blank(site, until))
                yield (sensor.tag, *span, *where, sensor.kind, sensor.unit, *limits[: len(LIMIT_FIELDS)])

    return csv_lines(COLUMNS, rows())


def iso_or_blank(site: Site, time: int | None) -> str:
    return "" if time is None or time in (EARLIEST, LATEST) else site.iso(from_ms(time))


def _dated(periods: list[Period[Any]]) -> list[Dated]:
    return [
        Dated(None if start == EARLIEST else start, None if end == LATEST else end, what)
        for start, end, what in reversed(periods)
    ]
