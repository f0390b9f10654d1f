"""What the watchdog does for alarms every few seconds."""

from django.db.models import F

from apps.alarms.calibration_mode import CLOCKS_DIFFER
from apps.alarms.escalation import escalate_unanswered
from apps.alarms.lifecycle import TABLES
from apps.alarms.notifications.delivery import dispatch
from apps.alarms.shelving import end_expired_shelves
from apps.sensors.models import Calibration
from apps.sensors.readings import LATEST, now_ms


def tick() -> None:
    """For all sites. It waits for no destination: messages are sent on threads of their own."""
    try:
        end_expired_shelves()
        escalate_unanswered()
    finally:
        dispatch()


def follow_clock_back(by: int) -> None:
    """Shelves and waits for an answer keep their length. Calibration mode ends: see `end_due_calibrations`."""
    for table in TABLES.values():
        table.objects.filter(shelved_until__lt=LATEST).update(shelved_until=F("shelved_until") - by)
        table.objects.filter(waiting_since__isnull=False).update(waiting_since=F("waiting_since") - by)
    Calibration.objects.filter(is_over=False, end_time__gt=now_ms() + CLOCKS_DIFFER).update(is_over=True)
