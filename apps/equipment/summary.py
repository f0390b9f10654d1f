"""The fleet, for the home page and the wall."""

from dataclasses import dataclass

from apps.equipment.fleet import standings
from apps.sites.models import Site


@dataclass(frozen=True)
class Row:
    title: str
    state: str
    level: str  # advisory; attention, where it cannot be relied on; or blank
    time: int | None
    url: str


def summary(site: Site) -> list[Row]:
    """The machines in service, the most pressing first."""
    in_service = (one for one in standings(site) if not one.machine.is_retired)
    return [Row(one.machine.name, one.words, one.level, one.time, one.machine.get_absolute_url()) for one in in_service]
