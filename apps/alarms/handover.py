"""What one shift passes to the next."""

from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from apps.alarms import board
from apps.alarms.answers import plain
from apps.alarms.models import Alarm, AlertKind, AlertLevel, Basis, Entry, Event
from apps.alarms.shelving import shelves
from apps.sensors.models import Calibration
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from apps.sites.shifts import WorkedShift, shift_at

MOST_LISTED, NOTES_SHOWN = 50, 5


class Handover:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.counts = board.counts(site)
        self.standing = board.standing(site, MOST_LISTED)
        self.shelves = shelves(site)
        self.is_live = site.sources.filter(is_live=True).exists()

    @cached_property
    def shifts(self) -> list[dict[str, Any]]:
        """This one and the one before, as the page is read on both sides of the change."""
        present = shift_at(self.site, now_ms())
        return [self._summary(shift) for shift in (present, shift_at(self.site, present.start - 1))]

    @cached_property
    def missing_causes(self) -> list[Entry]:
        """Newest first. However old, one stays here until somebody gives its cause."""
        found = [entry for rows in self._unexplained for entry in rows.select_related("sensor")[:MOST_LISTED]]
        for entry in found:
            entry.site = self.site
        return sorted(found, key=lambda entry: -entry.start_time)[:MOST_LISTED]

    @cached_property
    def missing_count(self) -> int:
        return sum(rows.count() for rows in self._unexplained)

    @cached_property
    def calibrations(self) -> list[Calibration]:
        """Those under way, since their sensors will not sound."""
        running = Calibration.objects.filter(sensor__site=self.site, is_over=False)
        return list(running.select_related("sensor").order_by("end_time"))

    @property
    def calibrating_tags(self) -> list[str]:
        return [calibration.sensor.tag for calibration in self.calibrations]

    @property
    def notes(self) -> list[Event]:
        handed = self.site.alarm_events.filter(kind=Event.Kind.HANDOVER)
        return list(handed.select_related("user").order_by("-pk")[:NOTES_SHOWN])

    @property
    def _exceedances(self) -> QuerySet[Alarm]:
        return Alarm.objects.current().filter(site=self.site, is_historical=False).exclude(basis=Basis.CALIBRATION)

    @property
    def _unexplained(self) -> list[QuerySet[Any]]:
        serious = self.site.alerts.filter(Q(level=AlertLevel.ALARM) | Q(kind=AlertKind.FIRE, level=AlertLevel.WARNING))
        return [rows.filter(cause="").prefetch_related("acknowledged_by") for rows in (self._exceedances, serious)]

    def _summary(self, shift: WorkedShift) -> dict[str, Any]:
        begun = {"start_time__gte": shift.start, "start_time__lt": shift.end}
        exceedances, alerts = self._exceedances.filter(**begun).count(), self.site.alerts.filter(**begun).count()
        was_read = self.site.sensors.filter(first_time__lt=shift.end, last_time__gte=shift.start).exists()
        is_known = exceedances > 0 or (self.is_live and was_read)
        return {**vars(shift), "exceedances": exceedances if is_known else None, "alerts": alerts}


def hand_over(site: Site, user: User | None, note: str = "") -> Event:
    """Log who handed over, what stood at that moment, and their note."""
    note, now = plain(note, "A note"), Handover(site)
    left = (
        f"{now.counts.open:,} open, {now.counts.unacknowledged:,} to acknowledge, {now.missing_count:,} with no cause."
    )
    return Event.objects.create(site=site, kind=Event.Kind.HANDOVER, user=user, text=f"{note}\n{left}".strip())
