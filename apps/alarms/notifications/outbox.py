"""Writing what destinations are owed, in the transaction that raises the alarm."""

from collections.abc import Sequence

from apps.alarms.models import RANKS, AlertKind, Destination, Entry, Event, Message


def post(events: Sequence[Event]) -> None:
    """Each saved event goes to its site's destinations that take its level and have been reached by escalation."""
    about = [(event, event.entry) for event in events if event.entry and getattr(event.entry, "notifies", True)]
    if not about:
        return
    of_sites = Destination.objects.filter(site__in={event.site_id for event in events})
    destinations = list(of_sites.exclude(site__is_replay=True).exclude(site__is_simulated=True, takes_drills=False))
    Message.objects.bulk_create(
        Message(destination=destination, event=event, is_urgent=_is_urgent(entry))
        for event, entry in about
        for destination in destinations
        if destination.site_id == entry.site_id
        and destination.step <= entry.escalations
        and RANKS[destination.least_level] <= entry.rank
    )


def _is_urgent(entry: Entry) -> bool:
    """Gas, fire and whatever else is at alarm level. In a flood, these wait least."""
    return entry.is_exceedance or entry.subject == AlertKind.FIRE or entry.rank >= RANKS["alarm"]
