"""What a report holds, whichever way it is shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, Max
from django.utils import timezone

from apps.alarms.models import Alarm, Alarms
from apps.sensors.kinds import KINDS
from apps.sensors.models import Sensor
from apps.sensors.readings import from_ms, to_ms
from apps.sensors.selection import chosen_sensors, period
from apps.sensors.statistics import Statistics, statistics
from apps.sites.models import Site

METHOD = (
    "Figures come from every measured reading: good, uncertain and over range. Faulty and calibration readings count "
    "as missing, and their exceedances are still listed among the alarms. Means are weighted by time. Time over a "
    "limit counts readings at or beyond it, and no gaps. Where low values are the danger, the peak is the lowest."
)


@dataclass
class Report:
    site: Site
    start: int
    end: int
    sensors: list[Sensor]
    is_partial: bool = False  # only some of the site's sensors were asked for

    @property
    def title(self) -> str:
        start, end = self.local(self.start), self.local(self.end)
        if start.time() != time() or end.time() != time():
            return f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M}"
        last = end.date() - timedelta(days=1)
        return str(last) if last == start.date() else f"{start.date()} to {last}"

    @property
    def alarms(self) -> Alarms:
        """Those in force at any time in the period, oldest first."""
        alarms = Alarm.objects.current().filter(site=self.site).during(self.start, self.end)
        alarms = alarms.order_by("start_time", "-level", "pk")
        return alarms.filter(sensor__in=self.sensors) if self.is_partial else alarms

    @cached_property
    def alarm_counts(self) -> dict[str, int]:
        return {"alarm": 0, "warning": 0} | dict(self.alarms.order_by().values_list("level").annotate(Count("pk")))

    def figures(self, sensors: Iterable[Sensor] | None = None) -> list[Statistics]:
        return [statistics(sensor, self.start, self.end) for sensor in (self.sensors if sensors is None else sensors)]

    def local(self, moment: int) -> datetime:
        return from_ms(moment).astimezone(self.site.zone)


def chosen_report(site: Site, options: Mapping[str, Any], tags: Iterable[str] | None = None) -> Report:
    """For `from` and `to`. With one of them it covers a day, and with neither the last day that has data."""
    given = [site.parse_time(options[name]) if options.get(name) else None for name in ("from", "to")]
    # Adding a day to a local time follows the clock, so a day may have 23 or 25 hours.
    day = timedelta(days=1)
    first = given[0] or (given[1] - day if given[1] else _last_day(site))
    start, end = period(site, options, to_ms(first), to_ms(first + day))
    tags = [tag for tag in tags or () if tag]
    order = list(KINDS)
    sensors = sorted(chosen_sensors(site, tags), key=lambda sensor: order.index(sensor.kind))
    return Report(site, start, end, sensors, is_partial=bool(tags))


def _last_day(site: Site) -> datetime:
    newest = site.sensors.aggregate(newest=Max("last_time"))["newest"]
    moment = timezone.now() if newest is None else from_ms(newest)
    return datetime.combine(moment.astimezone(site.zone).date(), time(), site.zone)
