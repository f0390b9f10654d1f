"""Choosing alarms from the register, and writing them as CSV."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from django.db.models import F, FloatField
from django.db.models.functions import Cast, Coalesce

from apps.alarms.models import Alarm, Alarms, Level
from apps.sensors.readings import from_ms
from apps.sensors.selection import period
from apps.sites.models import Site
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines

STATES: dict[str, Callable[[Alarms], Alarms]] = {
    "": Alarms.current,
    "open": lambda alarms: alarms.current().open(),
    "unacknowledged": lambda alarms: alarms.current().filter(acknowledged_at=None),
    "superseded": Alarms.superseded,
}
COLUMNS = "sensor,level,start,end,peak,unit,limit,peak_time,cleared,basis,historical,acknowledged_by,cause,action"
COLUMNS += ",rule,late,seconds_beyond"


def chosen_alarms(site: Site, options: Mapping[str, Any]) -> Alarms:
    """By `sensor`, `level`, `state`, `from` and `to`, newest first."""
    state, level, tag = (options.get(name) or "" for name in ("state", "level", "sensor"))
    if state not in STATES:
        raise Refusal(f"“{state}” is not a state. Use open, unacknowledged or superseded.")
    if level.lower() not in ("", *Level.values):
        raise Refusal(f"“{level}” is not a level. Use warning, alarm or cutoff.")
    alarms = STATES[state](Alarm.objects.filter(site=site)).during(*period(site, options))
    if level:
        alarms = alarms.filter(level=level.lower())
    if tag:  # by its id, since a join would be given the site's whole register to read
        ids = site.sensors.filter(tag=tag).values_list("pk", flat=True)
        alarms = alarms.filter(sensor__in=list(ids))
    return alarms


def alarms_csv(site: Site, alarms: Alarms) -> Iterator[str]:
    """Oldest first. `end` is the last reading beyond the limit, and is blank until the entry has ended."""

    def iso(time: int) -> str:
        return site.iso(from_ms(time))

    first = ("sensor__tag", "level", "start_time", "end_time", "peak", "unit", "limit", "peak_time", "cleared_time")
    then = ("basis", "is_historical", "acknowledged_by__username", "cause", "action", "rule", "is_late")
    beyond = (Coalesce("returned_time", "end_time") - F("start_time") - F("dips_ms")) / 1000.0
    stored = alarms.reverse().values_list(*first, *then, Cast(beyond, FloatField()))
    rows = (
        (tag, level, iso(start), cleared and iso(end), peak, unit, limit, iso(at), cleared and iso(cleared), *rest)
        for tag, level, start, end, peak, unit, limit, at, cleared, *rest in stored.iterator()
    )
    return csv_lines(COLUMNS.split(","), rows)
