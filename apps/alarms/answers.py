"""What people say about alarms, and how that outlives a change to the readings."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, Min, Q, QuerySet
from django.utils import timezone

from apps.alarms.lifecycle import TABLES, Kind, announce, fall_back, restates
from apps.alarms.models import RANKS, Alarm, Alert, Entry, Event, Revision
from apps.sensors.readings import LATEST
from apps.sites.locks import lock
from apps.sites.models import Site
from minesafety.refusal import Refusal

LONGEST_TEXT = 2000
MOST_AT_ONCE = 200
ANSWER = ["acknowledged_at", "acknowledged_by", "cause", "action", "waiting_since"]


@transaction.atomic
def acknowledge(entry: Entry, user: User | None, cause: str = "", action: str = "", level: str = "") -> None:
    """The first acknowledgement stands. Each cause and action is added to those before it, with who gave it and when.

    `level` is the one that the person was looking at.
    """
    row, now = held(entry), timezone.now()
    if RANKS.get(level, row.rank) < row.rank:
        raise Refusal(f"“{row.title}” has risen to {row.level} since you looked. Read it again before you answer.")
    said = {"cause": plain(cause, "A cause"), "action": plain(action, "An action")}
    signature, events = f"({user or 'the server'}, {now.astimezone(row.site.zone):%Y-%m-%d %H:%M})", []
    for one in [row, *_answered_with(row)]:
        if one.acknowledged_at is None:
            one.acknowledged_at, one.acknowledged_by, one.waiting_since = now, user, None
            events.append(Event.about(one, Kind.ACKNOWLEDGED, user=user))
        for name, text in said.items():
            if text and f"\n{text} {signature}" not in f"\n{getattr(one, name)}":
                setattr(one, name, f"{getattr(one, name)}\n{text} {signature}".strip())
                events.append(Event.about(one, name, text, user))
        one.save(update_fields=ANSWER)
    Event.objects.bulk_create(events)
    entry.refresh_from_db()


def acknowledge_many(site: Site, refs: list[str], user: User | None, cause: str = "", action: str = "") -> list[str]:
    """One answer for several entries, each named by its `ref`. Returns why any were left out."""
    if not 0 < len(refs) <= MOST_AT_ONCE:
        raise Refusal(f"Tick the alarms to answer: at most {MOST_AT_ONCE} at once.")
    cause, action = plain(cause, "A cause"), plain(action, "An action")
    chosen, refusals = [_named(site, ref) for ref in dict.fromkeys(refs)], []
    for entry, level in chosen:
        try:
            acknowledge(entry, user, cause, action, level)
        except Refusal as refusal:
            refusals.append(str(refusal))
    return refusals


def held(entry: Entry) -> Entry:
    """Its row as it is now, locked until the transaction ends."""
    wait_for_feeds(entry)
    rows = Alarm.objects.current() if entry.is_exceedance else Alert.objects.all()
    if row := rows.select_for_update(no_key=True).filter(pk=entry.pk).first():
        return row
    raise Refusal(f"“{entry.title}” has been superseded. Open the one that replaced it, in the register.")


def wait_for_feeds(entry: Entry) -> None:
    """They lock the site before its exceedances. Taking the same order rules out a deadlock."""
    if entry.is_exceedance:
        lock(entry.site)


def plain(text: str, what: str, longest: int = LONGEST_TEXT) -> str:
    text = text.replace("\r\n", "\n").strip()
    if len(text) > longest or "\0" in text:
        raise Refusal(f"{what} is plain text of at most {longest:,} characters.")
    return text


def _named(site: Site, ref: str) -> tuple[Entry, str]:
    noun, pk, level = [*ref.split("-", 2), "", ""][:3]
    is_well_formed = noun in TABLES and pk.isdecimal() and len(pk) < 19
    if entry := is_well_formed and TABLES[noun].objects.filter(site=site, pk=pk).first():
        return entry, level
    raise Refusal(f"“{ref[:40]}” names no alarm of this site.")


def _answered_with(entry: Entry) -> QuerySet[Any]:
    """The milder levels that a live exceedance rose through, or the repeats that the board folds into an alert."""
    rows: QuerySet[Any]
    if entry.is_exceedance:
        milder = [level for level, rank in RANKS.items() if rank < entry.rank and not entry.is_historical]
        rows = Alarm.objects.current().during(entry.start_time, entry.start_time + 1).filter(level__in=milder)
        rows = rows.filter(**{name: value for name, value in entry.point.items() if name != "level"})
    else:
        unanswered = Q(acknowledged_at=None) | Q(acknowledged_at=entry.acknowledged_at)
        rows = Alert.objects.filter(unanswered, **entry.point, pk__lt=entry.pk)
    return rows.select_for_update(no_key=True)


def carry_over(revision: Revision, sensors: Iterable[int]) -> None:
    """Give a published revision's new alarms what was said of the superseded ones that they stand for."""
    answered = Q(acknowledged_at__isnull=False) | ~Q(cause="") | ~Q(action="")
    superseded = Alarm.objects.filter(answered, sensor__in=sensors, superseded_by__isnull=False)
    heirs = {old: _successors(old, revision) for old in revision.superseded.filter(is_historical=False)}
    if not heirs and not superseded.exists():
        return
    span = revision.raised.aggregate(first=Min("start_time", default=0), last=Max("cleared_time", default=0))
    last = LATEST if revision.raised.filter(cleared_time=None).exists() else span["last"]
    # Joining an alarm that awaits its answer to one that has had it must not silence it.
    waiting = {new for old, news in heirs.items() if old.acknowledged_at is None for new in news}
    for old in superseded.filter(end_time__gte=span["first"], start_time__lt=last).order_by("acknowledged_at"):
        for new in _successors(old, revision):
            if new.acknowledged_at is None and new not in waiting:
                new.acknowledged_at, new.acknowledged_by_id = old.acknowledged_at, old.acknowledged_by_id
            new.cause, new.action = _merged(new.cause, old.cause), _merged(new.action, old.action)
            new.save(update_fields=ANSWER)
    events = []
    for old, news in heirs.items():
        events.append(Event.about(old, Kind.SUPERSEDED, revision.reason, revision.user))
        for new in news:
            new.refresh_from_db()
            _continue(old, new)
            events.append(Event.about(new, Kind.CONTINUED, f"Replaces exceedance {old.pk}: {revision.reason}"))
    Event.objects.bulk_create(events)
    for old, news in heirs.items():
        if not news and (old.is_open or old.needs_answer):
            _regrade(old, revision)


def _regrade(old: Alarm, revision: Revision) -> None:
    """A standing alarm that corrected limits put at another level is still live. At a higher one it calls again."""
    point = {name: value for name, value in old.point.items() if name != "level"}
    alike = Alarm.objects.filter(raised_by=revision, is_historical=True, **point)
    for new in alike.during(old.start_time, old.end_time + 1):
        if new.rank < old.rank:
            fall_back(new, old)
            _continue(old, new)
        else:
            new.is_historical = False
            new.save(update_fields=["is_historical"])
            announce([new], Kind.ROSE)


def _continue(old: Alarm, new: Alarm) -> None:
    """A live alarm stays live, on its shelf and on its clock."""
    new.is_historical, new.shelved_until = False, new.shelved_until or old.shelved_until
    if new.acknowledged_at is None and new.waiting_since is None:
        new.waiting_since, new.escalations = old.waiting_since, old.escalations
    new.is_late = new.is_late or old.is_late
    new.save(update_fields=["is_historical", "is_late", "shelved_until", "waiting_since", "escalations"])


def _merged(ours: str, theirs: str) -> str:
    return "\n".join(dict.fromkeys([*ours.splitlines(), *theirs.splitlines()]))


def _successors(old: Alarm, revision: Revision) -> list[Alarm]:
    """The same level and basis only: having answered a warning or a calibration is no answer to an alarm."""
    alike = Alarm.objects.filter(raised_by=revision, **old.point)
    overlapping = alike.during(old.start_time, old.end_time + 1)
    # Nor has anybody answered a live alarm by answering one in an upload.
    return [new for new in overlapping if (new.is_historical or not old.is_historical) and restates(new, old)]
