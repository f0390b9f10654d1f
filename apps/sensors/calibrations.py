"""Reading the calibration log. `apps.alarms.calibration_mode` writes it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django.db.models import BigIntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Cast

from apps.sensors.history import iso_or_blank
from apps.sensors.models import Calibration, Sensor
from apps.sensors.readings import LATEST, now_ms
from apps.sensors.selection import named_sensors, period
from apps.sites.models import Site
from minesafety.epoch import DAY
from minesafety.tables import csv_lines

SOON = 2 * DAY


@dataclass(frozen=True)
class Due:
    sensor: Sensor
    last_time: int | None  # when its latest calibration ended
    time: int | None  # none while no calibration has been logged

    @property
    def is_overdue(self) -> bool:
        return self.time is not None and self.time < now_ms()

    @property
    def state(self) -> str:
        if self.time is None:
            return "None logged"
        return "Overdue" if self.is_overdue else "Due soon" if self.time < now_ms() + SOON else ""


def calibrations_during(sensors: Iterable[Sensor], start: int, end: int) -> QuerySet[Calibration]:
    """Newest first, with their sensors."""
    rows = Calibration.objects.filter(sensor__in=sensors, end_time__gte=start, start_time__lt=end)
    return rows.select_related("sensor")


def due_dates(site: Site) -> list[Due]:
    """Of each sensor in service that has an interval, the soonest first."""
    dues = [Due(sensor, sensor.last, sensor.due) for sensor in _with_dates(site)]
    return sorted(dues, key=lambda due: (due.time or LATEST, due.sensor.tag))


def overdue_count(site: Site) -> int:
    return _with_dates(site).filter(due__lt=now_ms()).count()


def _with_dates(site: Site) -> QuerySet[Any]:
    """A calibration that failed does not count."""
    done = Calibration.objects.filter(sensor=OuterRef("pk"), is_over=True).exclude(outcome__in=Calibration.NOT_DONE)
    sensors = site.sensors.filter(is_retired=False, calibration_days__isnull=False)
    last, days = (
        Subquery(done.order_by("-end_time").values("end_time")[:1]),
        Cast("calibration_days", BigIntegerField()),
    )
    return sensors.annotate(last=last, due=last + days * DAY)


def chosen_calibrations(site: Site, options: Mapping[str, Any]) -> QuerySet[Calibration]:
    """By `sensor`, `from` and `to`."""
    sensors = named_sensors(site, [options["sensor"]]) if options.get("sensor") else site.sensors.all()
    return calibrations_during(sensors, *period(site, options))


def calibrations_csv(site: Site, calibrations: Iterable[Calibration]) -> Iterator[str]:
    plain = ("is_over", "started_by", "ended_by", "outcome", "test_gas", "reading", "note")
    rows = (
        (one.sensor.tag, iso_or_blank(site, one.start_time), iso_or_blank(site, one.end_time), *attrgetter(*plain)(one))
        for one in calibrations
    )
    return csv_lines(("sensor", "start", "end", *plain), rows)


def dues_csv(site: Site, dues: Iterable[Due]) -> Iterator[str]:
    rows = (
        (due.sensor.tag, iso_or_blank(site, due.last_time), iso_or_blank(site, due.time), due.state) for due in dues
    )
    return csv_lines(("sensor", "last", "due", "state"), rows)
