"""The fleet as a table."""

from collections.abc import Iterator
from typing import Any

from apps.equipment.fleet import Standing, standings
from apps.sensors.readings import from_ms
from apps.sites.models import Site
from minesafety.tables import csv_lines

HEADER = (
    *("machine", "kind", "state", "time", "current", "health", "risk", "within_hours"),
    *("remaining_life", "low", "high", "fault", "reason"),
)


def fleet_csv(site: Site, within: float | None) -> Iterator[str]:
    return csv_lines(HEADER, [_row(site, standing) for standing in standings(site, within)])


def _row(site: Site, standing: Standing) -> tuple[Any, ...]:
    machine, found = standing.machine, standing.found
    figures = [(found.health, 1), (standing.risk, 4), (standing.horizon, 1)]
    figures += [(hours, 1) for hours in (found.remaining_life, found.low, found.high)]
    return (
        *(machine.name, machine.kind, standing.state, standing.time and site.iso(from_ms(standing.time))),
        "yes" if standing.is_current else "no",
        *(None if value is None else round(value, digits) for value, digits in figures),
        standing.likely_fault,
        f"{standing.why} {'Its model is no better than chance.' * found.is_chance}".strip(),
    )
