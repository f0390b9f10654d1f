from collections.abc import Iterator

from django.db.models import QuerySet

from apps.fire.models import FireEvent
from apps.sensors.readings import from_ms
from apps.sites.models import Site
from minesafety.fusion.rule import SOURCES
from minesafety.tables import csv_lines

COLUMNS = (
    "id",
    "place",
    "origin",
    "level",
    "start",
    "last",
    "score",
    *SOURCES,
    "dead",
    "closed",
    "by",
    "outcome",
    "note",
)


def events_csv(site: Site, events: QuerySet[FireEvent]) -> Iterator[str]:
    """Oldest first. Each source's column holds its share."""

    def iso(time: int | None) -> str:
        return "" if time is None else site.iso(from_ms(time))

    def row(event: FireEvent) -> list[object]:
        signs = [iso(event.start_time), iso(event.last_time), round(event.score, 3)]
        shares = [round(event.shares[source], 3) if source in event.shares else "" for source in SOURCES]
        closing = [iso(event.closed_time), str(event.closed_by or ""), event.outcome, event.note]
        return [event.pk, event.place, event.origin, event.level, *signs, *shares, "; ".join(event.dead), *closing]

    return csv_lines(COLUMNS, map(row, events.reverse()))
