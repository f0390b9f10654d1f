"""A site's shifts, which follow one another without a break. Times are milliseconds since 1970."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from datetime import time as TimeOfDay

from django.db import transaction

from apps.sites.models import Shift, Site
from minesafety.epoch import from_ms
from minesafety.refusal import Refusal

USUAL = (("Night", TimeOfDay(0)), ("Day", TimeOfDay(8)), ("Evening", TimeOfDay(16)))  # until the site sets its own
MOST_SHIFTS, LONGEST_NAME = 8, 40


@dataclass(frozen=True)
class WorkedShift:
    name: str
    start: int
    end: int


def pattern(site: Site) -> list[tuple[str, TimeOfDay]]:
    """Each shift's name and start, in the order of the day."""
    return list(site.shifts.values_list("name", "start")) or list(USUAL)


def shift_at(site: Site, time: int) -> WorkedShift:
    """Shifts follow the clock, so the one during which it changes is an hour longer or shorter."""
    today, shifts = from_ms(time).astimezone(site.zone).date(), pattern(site)
    starts = sorted(
        (int(datetime.combine(today + timedelta(days), start, site.zone).timestamp()) * 1000, name)
        for days in range(-2, 3)
        for name, start in shifts
    )
    following = bisect_right(starts, time, key=lambda start: start[0])
    start, name = starts[following - 1]
    return WorkedShift(name, start, starts[following][0])


@transaction.atomic
def set_shifts(site: Site, shifts: Sequence[tuple[str, TimeOfDay]]) -> None:
    """Reports that are already stored keep the periods that they were made for."""
    tidy = [(name.strip(), TimeOfDay(start.hour, start.minute)) for name, start in shifts]
    if not 1 <= len(tidy) <= MOST_SHIFTS:
        raise Refusal(f"A day has from 1 to {MOST_SHIFTS} shifts.")
    if not all(0 < len(name) <= LONGEST_NAME and "\0" not in name for name, _ in tidy):
        raise Refusal(f"Each shift needs a name of at most {LONGEST_NAME} characters.")
    if len({start for _, start in tidy}) < len(tidy):
        raise Refusal("Two shifts cannot start at the same time.")
    site.shifts.all().delete()
    Shift.objects.bulk_create(Shift(site=site, name=name, start=start) for name, start in tidy)


def parse_shift(name: str, start: str) -> tuple[str, TimeOfDay]:
    try:
        return name, datetime.strptime(start.strip(), "%H:%M").time()
    except ValueError:
        raise Refusal(f"The shift “{name[:LONGEST_NAME]}” needs a start such as 06:00.") from None
