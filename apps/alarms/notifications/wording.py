"""What a message says. It is worded when it is sent, so one that was held up tells how things stand by then."""

from collections.abc import Sequence
from typing import Any

from apps.alarms.lifecycle import Kind, mine_time
from apps.alarms.models import Basis, Destination, Entry, Event
from apps.alarms.plans import attach_plans

MOST_LINES = 15


def compose(destination: Destination, events: Sequence[Event]) -> tuple[str, str]:
    """The title and body of one message for all the events, worst first."""
    site = destination.site
    prefix = f"[{'SIMULATED: ' * site.is_simulated}{site.name}]"
    latest = {event.entry: event for event in sorted(events, key=lambda event: event.pk)}
    test = latest.pop(None, None)
    notes = [f"{test.user or 'An administrator'} sent this test. Alarms will reach “{destination}”."] if test else []
    entries = sorted(filter(None, latest), key=_precedence)
    if not entries:
        return f"{prefix} Test message", notes[0]
    for entry in entries:
        entry.site = site
    worst, others = entries[0], len(entries) - 1
    attach_plans(site, [worst])
    lines = [_line(entry, latest[entry]) for entry in entries[:MOST_LINES]]
    lines[1:1] = [f"Action plan: {worst.plan}"] if worst.plan else []
    if len(entries) > MOST_LINES:
        lines.append(f"And {len(entries) - MOST_LINES:,} more, listed on the Alarms page.")
    if destination.link_base:
        lines.append(destination.link_base.rstrip("/") + worst.get_absolute_url())
    title = f"{prefix} {_headline(worst, latest[worst])}{f' (and {others:,} more)' if others else ''}"
    return " ".join(title.split()), "\n".join([*lines, *notes, f"Times are mine time ({site.timezone})."])


def _precedence(entry: Entry) -> tuple[Any, ...]:
    return -entry.rank, not entry.is_exceedance, not entry.is_open, -entry.start_time


def _headline(entry: Entry, event: Event) -> str:
    unanswered = "UNANSWERED " * (event.kind == Kind.ESCALATED and entry.acknowledged_at is None)
    return f"{unanswered}{entry.get_level_display().upper()}: {entry.title}"


def _line(entry: Any, event: Event) -> str:
    facts = {
        f"From {mine_time(entry, entry.start_time)}": True,
        "Still going on" if entry.is_open else f"Ended {mine_time(entry, entry.cleared_time)}": True,
        "Its readings arrived late": entry.is_exceedance and entry.is_late,
        "Suspect: the sensor reported a fault": entry.is_exceedance and entry.basis == Basis.SUSPECT,
        "Its time on the shelf is over": event.kind == Kind.UNSHELVED,
        "Still beyond its limit after calibration": event.kind == Kind.RECALLED,
        f"Acknowledged by {entry.acknowledged_by}": entry.acknowledged_at,
    }
    return ". ".join([_headline(entry, event), *(words for words, holds in facts.items() if holds)]) + "."
