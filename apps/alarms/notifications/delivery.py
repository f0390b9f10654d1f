"""Emptying the outbox: at least once, each destination on its own thread, and a flood as digests."""

import logging
from threading import Thread

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef
from django.urls import reverse

from apps.alarms.alerts import clear_alert, raise_alert
from apps.alarms.models import RANKS, AlertKind, AlertLevel, Destination, Event, Message
from apps.alarms.notifications import services
from apps.alarms.notifications.wording import compose
from apps.sensors.readings import now_ms
from minesafety.encryption import decrypt
from minesafety.refusal import Refusal

logger = logging.getLogger(__name__)

# Times are in milliseconds.
CLAIM_LASTS = 90_000  # after this the attempt has hung, or its process has died
FIRST_RETRY, LONGEST_RETRY = 10_000, 120_000
FAILURES_BEFORE_ALERT = 3
# After so many deliveries without a calm spell, messages are gathered for a while and sent as one.
BURST, CALM = 3, 600_000
URGENT_WAIT, ORDINARY_WAIT = 30_000, 300_000
MOST_IN_DIGEST = 1000


def dispatch() -> list[Thread]:
    """Start a delivery to each destination that is owed something and ready for it."""
    unsent, now = Message.objects.filter(destination=OuterRef("pk"), sent_time=None), now_ms()
    owed = Destination.objects.filter(Exists(unsent)).annotate(is_urgent=Exists(unsent.filter(is_urgent=True)))
    threads = [
        Thread(target=_deliver_on_thread, args=[destination], daemon=True)
        for destination in owed.select_related("site")
        if _is_ready(destination, destination.is_urgent, now) and claim(destination)
    ]
    for thread in threads:
        thread.start()
    return threads


def claim(destination: Destination) -> bool:
    """False if another process is sending to it, or has done so since it was read."""
    now = now_ms()
    if _within(destination.claimed_time, CLAIM_LASTS, now):
        return False
    as_read = {name: getattr(destination, name) for name in ("claimed_time", "sent_time", "retry_time")}
    row = Destination.objects.filter(pk=destination.pk)
    with transaction.atomic():
        is_ours = bool(row.filter(**as_read).update(claimed_time=now))
        if is_ours and destination.claimed_time is not None:
            row.update(error="The last attempt did not finish.")
            _note_failure(destination)
    return is_ours


def deliver(destination: Destination) -> str:
    """Send all that a claimed destination is owed, as one message. Returns why that failed, or nothing."""
    owed = destination.messages.filter(sent_time=None).order_by("-is_urgent", "-pk")
    events_of = dict(owed.values_list("pk", "event")[:MOST_IN_DIGEST])
    related = ("user", "alarm__sensor", "alarm__acknowledged_by", "alert__acknowledged_by")
    events = list(Event.objects.filter(pk__in=events_of.values()).select_related(*related))
    error = _send(destination, events) if events else ""
    with transaction.atomic():
        # It may have been removed meanwhile.
        if Destination.objects.filter(pk=destination.pk).update(claimed_time=None, error=error):
            messages = Message.objects.filter(pk__in=events_of)
            messages.update(attempts=F("attempts") + 1, sent_time=None if error else now_ms())
            if error:
                _note_failure(destination)
            else:
                _note_success(destination, events)
    return error


def alert_key(destination: Destination) -> str:
    return f"destination:{destination.pk}"


def _send(destination: Destination, events: list[Event]) -> str:
    try:
        is_alarm = any(event.entry and event.entry.rank >= RANKS["alarm"] for event in events)
        return services.send(decrypt(destination.url, "The address"), *compose(destination, events), is_alarm)
    except Refusal as refusal:
        return str(refusal)
    except Exception as error:  # whatever it is, it must show as a failure; its text might quote the address
        logger.error("Sending to the destination %s raised %s", destination.pk, type(error).__name__)
        return f"Sending failed on the server ({type(error).__name__})."


def _is_ready(destination: Destination, is_urgent: bool, now: int) -> bool:
    if destination.retry_time is not None:
        return not 0 < destination.retry_time - now <= LONGEST_RETRY
    wait = URGENT_WAIT if is_urgent else ORDINARY_WAIT
    return destination.streak < BURST or not _within(destination.sent_time, wait, now)


def _within(time: int | None, span: int, now: int) -> bool:
    """abs(): a clock that was set back must not hold messages up."""
    return time is not None and abs(now - time) < span


def _deliver_on_thread(destination: Destination) -> None:
    try:
        deliver(destination)
    finally:
        connection.close()


def _note_success(destination: Destination, events: list[Event]) -> None:
    now = now_ms()
    streak = destination.streak + 1 if _within(destination.sent_time, CALM, now) else 1
    Destination.objects.filter(pk=destination.pk).update(sent_time=now, streak=streak, failures=0, retry_time=None)
    told = dict.fromkeys(event.entry for event in events)
    Event.objects.bulk_create(Event.about(entry, Event.Kind.NOTIFIED, destination.name) for entry in told if entry)
    clear_alert(destination.site, alert_key(destination), now)


def _note_failure(destination: Destination) -> None:
    destination.failures += 1
    now, failures = now_ms(), destination.failures
    retry_time = now + min(FIRST_RETRY * 2 ** min(failures - 1, 10), LONGEST_RETRY)
    Destination.objects.filter(pk=destination.pk).update(failures=failures, retry_time=retry_time)
    if failures >= FAILURES_BEFORE_ALERT:
        raise_alert(
            destination.site,
            alert_key(destination),
            f"Notifications are not reaching “{destination}”",
            kind=AlertKind.SYSTEM,
            level=AlertLevel.WARNING,
            time=now,
            url=reverse("notifications", args=[destination.site.slug]),
            detail="They are kept, and tried again. Until then, tell those people by other means.",
        )
