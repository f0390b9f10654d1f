"""What people say about alarms, and how that outlives a change to the readings."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from apps.alarms.models import Alarm, Revision
from minesafety.refusal import Refusal

LONGEST_CAUSE = 2000


@transaction.atomic
def acknowledge(alarm: Alarm, user: User | None, cause: str = "") -> None:
    """The first acknowledgement stands. Each cause is added to those before it, with who gave it and when."""
    row = Alarm.objects.current().select_for_update().filter(pk=alarm.pk).first()
    if row is None:
        raise Refusal("This alarm has been superseded. Open the one that replaced it, in the register.")
    if len(cause) > LONGEST_CAUSE or "\0" in cause:
        raise Refusal(f"A cause is plain text of at most {LONGEST_CAUSE:,} characters.")
    now = timezone.now()
    if row.acknowledged_at is None:
        row.acknowledged_at, row.acknowledged_by = now, user
    if cause.strip():
        row.cause = f"{row.cause}\n{cause.strip()} ({user}, {now.astimezone(row.site.zone):%Y-%m-%d %H:%M})".strip()
    row.save(update_fields=["acknowledged_at", "acknowledged_by", "cause"])
    alarm.refresh_from_db()


def carry_over(revision: Revision, sensors: Iterable[int]) -> None:
    """Give a published revision's new alarms what was said of the superseded ones that they stand for."""
    superseded = Alarm.objects.filter(sensor__in=sensors, superseded_by__isnull=False, acknowledged_at__isnull=False)
    for old in superseded.order_by("acknowledged_at"):
        for new in _successors(old, revision):
            if new.acknowledged_at is None:
                new.acknowledged_at, new.acknowledged_by_id = old.acknowledged_at, old.acknowledged_by_id
            new.cause = "\n".join(dict.fromkeys([*new.cause.splitlines(), *old.cause.splitlines()]))
            new.save(update_fields=["acknowledged_at", "acknowledged_by", "cause"])
    for old in revision.superseded.filter(is_historical=False):
        Alarm.objects.filter(pk__in=[new.pk for new in _successors(old, revision)]).update(is_historical=False)


def _successors(old: Alarm, revision: Revision) -> list[Alarm]:
    """The same level and basis only: having answered a warning or a calibration is no answer to an alarm."""
    alike = Alarm.objects.filter(raised_by=revision, sensor=old.sensor_id, level=old.level, basis=old.basis)
    overlapping = alike.during(old.start_time, old.end_time + 1)
    # Nor has anybody answered a live alarm by answering one in an upload.
    return list(overlapping.filter(is_historical=True) if old.is_historical else overlapping)
