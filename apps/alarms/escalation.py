"""Calling further people when nobody answers."""

from typing import Any

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Least

from apps.alarms.lifecycle import TABLES, Kind
from apps.alarms.models import Alarm, Event, ResponsePolicy, Step
from apps.alarms.notifications import outbox
from apps.sensors.readings import now_ms
from minesafety.epoch import MINUTE

ROWS_PER_COMMIT = 200


def escalate_unanswered() -> None:
    """Each time that the site's wait passes without an acknowledgement, up to the last step. Ending is no answer."""
    now, waits = now_ms(), dict(ResponsePolicy.objects.values_list("site", "escalate_minutes"))
    usual = ResponsePolicy().escalate_minutes
    for table in TABLES.values():
        waiting = (
            table.objects.filter(waiting_since__isnull=False).order_by().values_list("pk", "site", "waiting_since")
        )
        # abs(): a clock that was set back must not put it off.
        due = [pk for pk, site, since in waiting if abs(now - since) >= waits.get(site, usual) * MINUTE]
        for start in range(0, len(due), ROWS_PER_COMMIT):
            _escalate(table, due[start : start + ROWS_PER_COMMIT], now)


@transaction.atomic
def _escalate(table: Any, ids: list[int], now: int) -> None:
    # The test of the time leaves out what another watchdog has escalated meanwhile.
    rows = table.objects.filter(pk__in=ids, waiting_since__isnull=False)
    rows = rows.exclude(waiting_since__range=(now - MINUTE + 1, now + MINUTE - 1))
    # A row that a feed is changing waits for the next turn, as waiting for it here could deadlock.
    locked = list(rows.select_related("sensor").select_for_update(of=["self"], no_key=True, skip_locked=True))
    rows = table.objects.filter(pk__in=[entry.pk for entry in locked])
    standing = set((rows.current() if table is Alarm else rows).values_list("pk", flat=True))
    calling = [entry for entry in locked if entry.needs_answer and entry.pk in standing]
    rows.update(waiting_since=None)
    escalated = table.objects.filter(pk__in=[entry.pk for entry in calling])
    escalated.update(escalations=Least(F("escalations") + 1, Step.THIRD))
    escalated.filter(escalations__lt=Step.THIRD).update(waiting_since=now)
    for entry in calling:
        entry.escalations = min(entry.escalations + 1, Step.THIRD.value)
    events = (Event.about(entry, Kind.ESCALATED, f"Nobody has answered: step {entry.escalations}") for entry in calling)
    outbox.post(Event.objects.bulk_create(events))
