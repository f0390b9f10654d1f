"""What follows when an exceedance or an alert is raised or ends: the log, the clock for an answer, the outbox."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from apps.alarms.models import ADVISORY, Alarm, Alert, Entry, Event
from apps.alarms.notifications import outbox
from apps.sensors.readings import from_ms, now_ms, to_ms

Kind = Event.Kind
TABLES: dict[str, Any] = {"alarm": Alarm, "alert": Alert}
IDS_PER_QUERY = 2000


def record(raised: Iterable[Alarm | int], cleared: Iterable[Alarm | int] = ()) -> None:
    """Call within the transaction, once the rows are saved. Historical ones are passed over: they page nobody.

    One that only restates an alarm already announced, as late data makes it do, is not announced again.
    """
    fresh = _news_among(_live(raised))
    announce(fresh, Kind.RAISED)
    ended = {alarm.pk: alarm for alarm in [*fresh, *_live(cleared)] if not alarm.is_open}
    Event.objects.bulk_create(map(ending, ended.values()))


def announce(entries: Sequence[Entry], kind: str, user: User | None = None) -> None:
    """Log entries of one table as calling for an answer, and call for it unless they are shelved or suppressed."""
    if not entries:
        return
    table, now = TABLES[entries[0].noun], now_ms()
    _keep_on_shelf(entries, table.objects.filter(shelved_until__gt=now).order_by())
    events = Event.objects.bulk_create(Event.about(entry, kind, _summary(entry), user) for entry in entries)
    calling = [(event, entry) for event, entry in zip(events, entries, strict=True) if entry.needs_answer]
    waiting = [entry.pk for _, entry in calling if entry.level != ADVISORY]
    for start in range(0, len(waiting), IDS_PER_QUERY):
        table.objects.filter(pk__in=waiting[start : start + IDS_PER_QUERY]).update(waiting_since=now)
    outbox.post([event for event, _ in calling])


def call_again(entry: Entry, kind: str, user: User | None = None) -> None:
    """It needs a new acknowledgement. The log keeps the earlier one."""
    entry.acknowledged_at = entry.acknowledged_by = entry.shelved_until = None
    entry.save(update_fields=["acknowledged_at", "acknowledged_by", "shelved_until"])
    announce([entry], kind, user)


def ending(entry: Entry) -> Event:
    return Event.about(entry, Kind.CLEARED, f"At {mine_time(entry, entry.cleared_time)}")


def mine_time(entry: Entry, time: int) -> str:
    return f"{from_ms(time).astimezone(entry.site.zone):%Y-%m-%d %H:%M:%S}"


def _summary(entry: Entry) -> str:
    shelved = f", {entry.state.label.lower()}" if entry.is_shelved else ""
    return f"{entry.get_level_display()}: {entry.title}, from {mine_time(entry, entry.start_time)}{shelved}"


def _keep_on_shelf(entries: Sequence[Entry], shelved: QuerySet[Any]) -> None:
    """A shelf holds for the repeats of what was shelved, which is what it is for."""
    shelves = {tuple(other.point.values()): other.shelved_until for other in shelved}
    for entry in entries if shelves else ():
        if (until := shelves.get(tuple(entry.point.values()))) and not entry.is_statutory_methane:
            entry.shelved_until = until
            if entry.is_out_of_service:  # which may last for months, so only the newest repeat holds it
                shelved.filter(**entry.point).update(shelved_until=None)
            entry.save(update_fields=["shelved_until"])


def _live(alarms: Iterable[Alarm | int]) -> list[Alarm]:
    ids = [alarm if isinstance(alarm, int) else alarm.pk for alarm in alarms]
    rows = Alarm.objects.filter(is_historical=False).select_related("site", "sensor")
    return list(rows.in_bulk(ids).values())


def _news_among(alarms: list[Alarm]) -> list[Alarm]:
    """Those that nobody has been told of. A level that falls back is no news either, and keeps its answer."""
    if not alarms:
        return []
    ids, known = {alarm.pk for alarm in alarms}, defaultdict(list)
    others = Alarm.objects.published().filter(sensor__in={alarm.sensor_id for alarm in alarms}, is_historical=False)
    for other in others.during(min(a.start_time for a in alarms), max(a.end_time for a in alarms) + 1).order_by("pk"):
        if other.pk not in ids:
            known[other.sensor_id, other.rule, other.basis].append(other)
    news = []
    for alarm in sorted(alarms, key=lambda alarm: (alarm.start_time, alarm.rank)):
        earlier = known[alarm.sensor_id, alarm.rule, alarm.basis]
        if any(other.level == alarm.level and restates(alarm, other) for other in earlier):
            continue  # `answers.carry_over` hands it what its predecessor had
        if worse := [other for other in earlier if other.rank > alarm.rank and other.start_time == alarm.start_time]:
            fall_back(alarm, worse[-1])
        else:
            news.append(alarm)
    return news


def restates(new: Alarm, old: Alarm) -> bool:
    """Whether those who were told of the old one know of the new one.

    An alarm stays open across a gap. When a feed fills the gap, what lay wholly within it is news, and so is what
    began only after the answer.
    """
    if new.start_time > old.end_time or (new.cleared_time is not None and new.cleared_time <= old.start_time):
        return False
    if new.is_historical:
        return True
    ends_sooner, answered_at = new.end_time < old.end_time, old.acknowledged_at
    if new.start_time > old.start_time:
        return not ends_sooner and (answered_at is None or to_ms(answered_at) >= new.start_time)
    # A gap that is filled reading by reading first joins its gas to the next alarm, and then parts the two.
    return not (ends_sooner and old.is_late) or old.events.filter(kind__in=[Kind.RAISED, Kind.ACKNOWLEDGED]).exists()


def fall_back(alarm: Alarm, worse: Alarm) -> None:
    alarm.acknowledged_at, alarm.acknowledged_by_id = worse.acknowledged_at, worse.acknowledged_by_id
    alarm.cause, alarm.action = worse.cause, worse.action
    alarm.save(update_fields=["acknowledged_at", "acknowledged_by", "cause", "action"])
    Event.about(alarm, Kind.CONTINUED, f"The milder part of exceedance {worse.pk}. {_summary(alarm)}").save()
