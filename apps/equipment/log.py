"""A machine's log of failures and repairs, and the lives into which that cuts its history."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from apps.equipment import alerts
from apps.equipment.models import Entry, Machine
from apps.equipment.register import outdate
from apps.equipment.sets import log_set
from apps.sensors.readings import EARLIEST, LATEST, now_ms, to_ms
from apps.sites.models import Site
from apps.training.runs import Person, name_of
from minesafety.epoch import MINUTE
from minesafety.refusal import Refusal

Event = Entry.Event
LONGEST_NOTE = 2_000
CLOCK_SLACK = 5 * MINUTE


@dataclass
class Life:
    """From a repair, or the first reading, up to the next failure or repair."""

    start: int = EARLIEST
    end: int = LATEST
    failed: bool = False
    fault: str = ""
    normal_from: int = EARLIEST  # its normal is learnt from the running after this


def lives_of(entries: Iterable[Entry]) -> list[Life]:
    """Oldest first. The time from a failure to its repair belongs to none."""
    lives = [Life()]
    # A failure and its repair that share a date, and so a midnight, came in that order.
    for entry in sorted(entries, key=lambda entry: (entry.time, entry.event != Event.FAILURE)):
        life = lives[-1]
        if entry.event == Event.REPAIR:
            life.end = min(life.end, entry.time)
            life.fault = life.fault or entry.fault * life.failed  # often the cause is found only when it is opened
            lives.append(Life(entry.time, normal_from=entry.time))
        elif entry.event == Event.FAILURE and not life.failed:
            life.end, life.failed, life.fault = entry.time, True, entry.fault
        elif entry.event == Event.NEW_NORMAL and not life.failed:
            life.normal_from = entry.time
    return lives


@transaction.atomic
def log_event(
    machine: Machine, person: Person, event: str, time: int | None = None, fault: str = "", note: str = ""
) -> tuple[Entry, bool]:
    """The entry, and whether it is new: the same event at the same time is logged once."""
    if event not in Event.values:
        raise Refusal(f"“{event[:40]}” is not an event. The events are {', '.join(Event.values)}.")
    fault = " ".join(fault.lower().split())
    if len(fault) > 60 or not fault.isprintable():
        raise Refusal("A fault's name has at most 60 printable characters.")
    Machine.objects.select_for_update().get(pk=machine.pk)
    words = {"fault": fault, "note": checked_note(note), "by": name_of(person)}
    entry, is_new = machine.entries.get_or_create(event=event, time=past(time), withdrawn_at=None, defaults=words)
    if event == Event.FAILURE:
        log_set(machine.site, machine.kind)
    if is_new:
        _take_effect(machine, entry)
    return entry, is_new


@transaction.atomic
def withdraw(entry: Entry, person: Person) -> None:
    Machine.objects.select_for_update().get(pk=entry.machine_id)
    standing = Entry.objects.filter(pk=entry.pk, withdrawn_at=None)
    if not standing.update(withdrawn_at=timezone.now(), withdrawn_by=name_of(person)):
        raise Refusal("That entry has been withdrawn already.")
    entry.refresh_from_db()
    _take_effect(entry.machine, entry)


def time_from(site: Site, text: str | None) -> int | None:
    return to_ms(site.parse_time(text)) if text else None


def past(time: int | None) -> int:
    now = now_ms()
    if time is not None and time > now + CLOCK_SLACK:
        raise Refusal("That time is in the future. Record only what has happened.")
    return now if time is None else time


def checked_note(note: str) -> str:
    if len(note) > LONGEST_NOTE or "\0" in note:
        raise Refusal(f"A note has at most {LONGEST_NOTE:,} characters, and no null among them.")
    return note.strip()


def _take_effect(machine: Machine, entry: Entry) -> None:
    """At once, with no worker: a repair must not leave the old scores standing."""
    if entry.event in (Event.INSPECTION, Event.KEPT):
        return
    life = lives_of(machine.entries.filter(withdrawn_at=None))[-1]
    repaired, failed = life.start if life.start > EARLIEST else None, life.end if life.failed else None
    Machine.objects.filter(pk=machine.pk).update(repaired_time=repaired, failed_time=failed)
    outdate(machine, forget=entry.time >= life.start)
    if entry.withdrawn_at is None and not life.failed:
        if entry.event == Event.REPAIR and entry.time == life.start:
            alerts.clear_all(machine)
        elif entry.event == Event.NEW_NORMAL and entry.time == life.normal_from:
            alerts.clear(machine, alerts.HEALTH)
