"""What a report is about, and the records that fall within it. Times are milliseconds since 1970."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from apps.alarms.models import Alarm, Alarms, Alert
from apps.feeds import health
from apps.reports.models import HandReading, Kind
from apps.reports.stints import Stint, stints_of
from apps.sensors.calibrations import calibrations_during
from apps.sensors.kinds import KINDS
from apps.sensors.models import Calibration, Sensor
from apps.sensors.placements import Whereabouts
from apps.sensors.readings import from_ms
from apps.sites.models import Site
from apps.training.versions import listed_versions
from minesafety.bulk import as_columns
from minesafety.refusal import Refusal

MOST_NEIGHBOURS = 8


class Onsets(NamedTuple):
    """Exceedances in brief, as columns."""

    ids: list[int]
    times: list[int]
    levels: list[str]
    lack_cause: list[bool]


@dataclass
class Report:
    site: Site
    kind: str
    start: int
    end: int
    tags: list[str] = field(default_factory=list)  # the sensors that were asked for; none means all
    shift: str = ""
    subject: dict[str, int] = field(default_factory=dict)  # the id of an `alarm`, `alert` or `model_version`

    @property
    def scope(self) -> dict[str, Any]:
        """To store, and to give back as `Report(site, **scope)`."""
        return {name: getattr(self, name) for name in ("kind", "start", "end", "tags", "shift", "subject")}

    @property
    def key(self) -> str:
        """The same whenever this report is asked for. An incident's period grows while it lasts, so is left out."""
        return digest([self.kind, sorted(self.tags), self.subject or [self.start, self.end]])

    @property
    def span(self) -> dict[str, str]:
        return {"from": self.site.iso(self.local(self.start)), "to": self.site.iso(self.local(self.end))}

    @property
    def options(self) -> dict[str, Any]:
        """The query string that asks for it."""
        return {"kind": self.kind, "sensor": self.tags, **(self.subject or self.span)}

    @property
    def title(self) -> str:
        start, label = self.local(self.start), Kind(self.kind).label
        if self.kind == Kind.MODEL:
            return f"{label}, {self.version}"
        if self.kind == Kind.INCIDENT:
            what = self.entry.sensor.tag if self.entry.is_exceedance else self.entry.get_kind_display().lower()
            return f"{label}, {what}, {self.local(self.entry.start_time):%Y-%m-%d %H:%M}"
        if self.kind == Kind.SHIFT:
            return f"{label}, {start:%Y-%m-%d} {self.shift}, {start:%H:%M} to {self.local(self.end):%H:%M}"
        return f"{label}, {self._days()}"

    def _days(self) -> str:
        start, end = self.local(self.start), self.local(self.end)
        if start.time() != time() or end.time() != time():
            return f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M}"
        last = end.date() - timedelta(days=1)
        if start.day == end.day == 1 and last.replace(day=1) == start.date():
            return f"{start:%B %Y}"
        return str(last) if last == start.date() else f"{start.date()} to {last}"

    @property
    def file_stem(self) -> str:
        stem = "report" if self.kind == Kind.PERIOD else f"{self.kind}-report"
        if self.subject:
            return f"{stem}-{next(iter(self.subject.values()))}"
        return f"{stem}-{self.local(self.start):{'%Y-%m-%d-%H%M' if self.shift else '%Y-%m-%d'}}"

    @property
    def is_partial(self) -> bool:
        return bool(self.tags or self.subject)

    def local(self, moment: int) -> datetime:
        return from_ms(moment).astimezone(self.site.zone)

    @cached_property
    def entry(self) -> Any:
        """An incident's exceedance or alert. Where later data has superseded it, the one that took its place."""
        if "alert" in self.subject:
            return self._found(self.site.alerts.all(), "alert")
        first = self._found(Alarm.objects.published().filter(site=self.site), "alarm")
        alike = Alarm.objects.current().filter(**first.point).during(first.start_time, first.end_time + 1)
        return (first.superseded_by_id and alike.order_by("start_time").first()) or first

    @cached_property
    def version(self) -> Any:
        return self._found(listed_versions(self.site), "model_version")

    def _found(self, rows: QuerySet[Any], name: str) -> Any:
        if row := rows.filter(pk=self.subject[name]).first():
            return row
        raise Refusal(f"{self.site} has no {name.replace('_', ' ')} {self.subject[name]}.")

    @cached_property
    def whereabouts(self) -> Whereabouts:
        return Whereabouts(self.site, self._all_sensors)

    @cached_property
    def _all_sensors(self) -> list[Sensor]:
        return list(self.site.sensors.all())

    @cached_property
    def sensors(self) -> list[Sensor]:
        if self.kind == Kind.MODEL:
            return []
        by_tag, order = {sensor.tag: sensor for sensor in self._all_sensors}, list(KINDS)
        if self.kind == Kind.INCIDENT:
            return [by_tag[tag] for tag in dict.fromkeys([*self._involved(), *self.tags]) if tag in by_tag]
        chosen = [by_tag[tag] for tag in self.tags or by_tag if tag in by_tag]
        return sorted(chosen, key=lambda sensor: order.index(sensor.kind))

    @property
    def sensor_ids(self) -> Any:
        """For a filter, which would take milliseconds over a list of hundreds."""
        return [sensor.pk for sensor in self.sensors] if self.is_partial else self.site.sensors.values("pk")

    def _involved(self) -> list[str]:
        """The incident's sensor, its neighbours at that time, and others that were over a limit meanwhile."""
        entry, near = self.entry, []
        if entry.sensor_id:
            beside = self.whereabouts.neighbours(entry.sensor_id, entry.start_time).nearest_first
            near = [sensor.tag for sensor in (entry.sensor, *beside[:MOST_NEIGHBOURS])]
        others = self._in_period().order_by("start_time").values_list("sensor__tag", flat=True)[:200]
        return [*near, *list(dict.fromkeys(others))[: MOST_NEIGHBOURS // 2]]

    @cached_property
    def stints(self) -> list[Stint]:
        return self.stints_of(self.sensors)

    def stints_of(self, sensors: Sequence[Sensor]) -> list[Stint]:
        return [one for sensor in sensors for one in stints_of(sensor, self.whereabouts, self.start, self.end)]

    def _in_period(self) -> Alarms:
        # SQLite tests each earlier alarm in this order, and `during` dismisses it soonest.
        return Alarm.objects.filter(site=self.site).during(self.start, self.end).current()

    def _of_its_sensors(self, rows: Any) -> Any:
        return rows.filter(Q(sensor__in=self.sensor_ids) | Q(sensor=None)) if self.is_partial else rows

    @property
    def alarms(self) -> Alarms:
        """The exceedances in force at any time in the period, oldest first."""
        return self._of_its_sensors(self._in_period()).order_by("start_time", "-level", "pk")

    @property
    def superseded(self) -> Alarms:
        # The first test passes over all those that stand, without reading their rows.
        rows = Alarm.objects.filter(superseded_by__isnull=False).superseded()
        rows = rows.filter(site=self.site, start_time__lt=self.end, end_time__gte=self.start)
        return self._of_its_sensors(rows).order_by("start_time", "pk")

    @cached_property
    def onsets(self) -> Onsets:
        """Of `alarms`, for all that counts or ranks them, since finding them takes a search of every earlier one."""
        return Onsets(*as_columns(self.alarms, "pk", "start_time", "level", Q(cause="")))

    @cached_property
    def alarm_counts(self) -> dict[str, int]:
        return {"alarm": 0, "warning": 0} | Counter(self.onsets.levels)

    @property
    def alerts(self) -> QuerySet[Alert]:
        during = Q(start_time__lt=self.end) & (Q(cleared_time=None) | Q(cleared_time__gt=self.start))
        return self._of_its_sensors(self.site.alerts.filter(during)).order_by("start_time", "pk")

    @property
    def calibrations(self) -> QuerySet[Calibration]:
        return calibrations_during(self.sensor_ids, self.start, self.end).reverse()

    @property
    def hand_readings(self) -> QuerySet[HandReading]:
        rows = self.site.hand_readings.filter(time__gte=self.start, time__lt=self.end)
        return self._of_its_sensors(rows).select_related("sensor").reverse()

    @cached_property
    def standing_hand_readings(self) -> list[HandReading]:
        return list(self.hand_readings.filter(struck_out=""))

    @cached_property
    def outages(self) -> list[tuple[int, int]]:
        """The server's own downtime, which matters only where it was being fed."""
        found = health.outages(self.start, self.end) if health.is_live(self.site) else []
        return sorted((outage.start_time, outage.end_time) for outage in found)


def digest(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()
