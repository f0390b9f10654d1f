"""Bringing the register up to date at once, within the transaction that changed a sensor or its readings."""

from collections.abc import Sequence
from operator import attrgetter

from django.db.models import F, Value
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from apps.alarms import lifecycle
from apps.alarms.answers import carry_over
from apps.alarms.evaluation import FACTS, Difference, compare, register_unit, supersede
from apps.alarms.exceedances import Exceedance
from apps.alarms.models import Alarm, Alarms, Revision, Rule
from apps.alarms.pairs import compare_pairs
from apps.alarms.resuming import fetch_recent, resume
from apps.sensors.models import Sensor
from apps.sensors.readings import CLOCK_ERROR, LATEST, now_ms
from minesafety.bulk import update_rows
from minesafety.statements import Statement

LATE = 120_000  # ms after its time, from which a reading counts as backfilled
LIVE = "Live readings"
GROWING = ("end_time", "returned_time", "dips_ms", "peak", "peak_time")  # the facts that change while an alarm is open


def settle_each(arrivals: Sequence[tuple[Sensor, int, int]]) -> None:
    """After a feed has stored each sensor's readings from a first to a last time. The sensors are of one site.

    They share their queries, as a fire may raise a hundred alarms at once and hold them open for hours.
    """
    standing = _in_force(arrivals)
    view = fetch_recent([(sensor, first, standing[sensor.pk].values()) for sensor, first, _ in arrivals])
    of_co, changes, extended = [], [], dict[int, Exceedance]()
    for sensor, first, last in arrivals:
        until, alarms = max(last + 1, now_ms() + CLOCK_ERROR), standing[sensor.pk]
        running = {pk: Exceedance(*attrgetter(*FACTS)(alarm)) for pk, alarm in alarms.items()}
        difference = resume(sensor, running, first, until, view) if running else None
        difference = difference or compare(sensor, first, last, view, until, is_new=not running)
        if sensor.kind == "co" and (running or difference.missing):
            of_co.append((first, last, sensor.site_id))
        if going_on := _only_going_on(difference, alarms):
            extended |= going_on
        else:
            changes.append((difference, range(first, last + 1)))
    if changes:
        _apply(changes, LIVE)
    if extended:
        update_rows(
            Alarm, list(extended), {name: [getattr(one, name) for one in extended.values()] for name in GROWING}
        )
    if of_co:
        firsts, lasts, site_ids = zip(*of_co, strict=True)
        settle_pairs(site_ids[0], min(firsts), LIVE, fed=range(min(firsts), max(lasts) + 1))


def _in_force(arrivals: Sequence[tuple[Sensor, int, int]]) -> dict[int, dict[int, Alarm]]:
    """By sensor and id: its own alarms from its first new reading on, in the order that `registered` gives."""
    firsts = {sensor.pk: first for sensor, first, _ in arrivals}
    found: dict[int, dict[int, Alarm]] = {pk: {} for pk in firsts}
    for alarm in _alarms_of.instances(tuple(firsts), after=min(firsts.values()) - 1):
        if alarm.cleared_time is None or alarm.cleared_time >= firsts[alarm.sensor_id]:
            found[alarm.sensor_id][alarm.pk] = alarm
    return found


@Statement
def _alarms_of(sensor_ids: tuple[int, ...], after: int) -> Alarms:
    alarms = Alarm.objects.current().filter(sensor__in=sensor_ids).exclude(rule=Rule.CONSECUTIVE)
    return alarms.during(after, LATEST).order_by("-is_historical", "-pk")


def _only_going_on(difference: Difference, alarms: dict[int, Alarm]) -> dict[int, Exceedance]:
    """By id: the new facts, if all that has happened is that open alarms have grown."""
    grown = {
        pk: facts
        for pk in difference.outdated.keys() & alarms.keys()
        for facts in difference.missing
        if alarms[pk].is_open and facts.cleared_time is None and facts.over_range == alarms[pk].over_range
        if _continues(alarms[pk], facts)
    }
    return (
        grown if len(grown) == len(set(grown.values())) == len(difference.outdated) == len(difference.missing) else {}
    )


def settle_afresh(sensor: Sensor, first: int, reason: str = LIVE, in_hindsight: bool = False) -> None:
    """After any other change from `first` on. It takes nothing in the register on trust."""
    _apply([(compare(sensor, first, LATEST), range(0))], reason, in_hindsight)
    if sensor.kind == "co":
        settle_pairs(sensor.site_id, first, reason, in_hindsight=in_hindsight)


def rejudge(sensor: Sensor, first: int, reason: str, in_hindsight: bool = False) -> None:
    """The same, after a change that an import under way knows nothing of, and must allow for when it is published."""
    settle_afresh(sensor, first, reason, in_hindsight)
    Sensor.objects.filter(pk=sensor.pk).update(fed_from=Least(Coalesce(F("fed_from"), Value(first)), Value(first)))


def settle_pairs(site_id: int, first: int, reason: str, fed: range = range(0), in_hindsight: bool = False) -> None:
    _apply([(difference, fed) for difference in compare_pairs(site_id, first)], reason, in_hindsight)


def _apply(changes: Sequence[tuple[Difference, range]], reason: str, in_hindsight: bool = False) -> None:
    """Each difference is another sensor's, and comes with the times of its readings that have just come.

    What is found `in_hindsight`, as when a sensor is placed, is history unless a feed shows that it is going on.
    """
    stored = Alarm.objects.order_by().in_bulk([pk for difference, _ in changes for pk in difference.outdated])
    fresh, cleared, revisions = list[Alarm](), list[int](), dict[int, Revision]()
    for difference, fed in changes:
        sensor, former = difference.sensor, [stored[pk] for pk in difference.outdated]
        cleared += _extend_open_alarms(difference, former)
        if difference.outdated:
            revision = Revision.objects.create(site_id=sensor.site_id, reason=reason, published_at=timezone.now())
            supersede(list(difference.outdated), revisions.setdefault(sensor.pk, revision))
        overdue, began_late = now_ms() - LATE, {alarm.start_time for alarm in former if alarm.is_late}
        shared = {"site_id": sensor.site_id, "sensor": sensor, "unit": register_unit(sensor)}
        fresh += (
            Alarm(
                **shared,
                **facts._asdict(),
                raised_by=revisions.get(sensor.pk),
                is_historical=in_hindsight and (facts.cleared_time is not None or sensor.fed_by is None),
                is_late=(facts.start_time in fed and facts.start_time < overdue) or facts.start_time in began_late,
            )
            for facts in difference.missing
        )
    if fresh or cleared:
        lifecycle.record(Alarm.objects.bulk_create(fresh), cleared)
    for sensor_id, revision in revisions.items():
        carry_over(revision, [sensor_id])


def _extend_open_alarms(difference: Difference, former: list[Alarm]) -> list[int]:
    """An open alarm that has only gone on, or ended, stays the same row. Returns the ids of those that ended."""
    cleared = []
    for alarm in (alarm for alarm in former if alarm.is_open):
        if facts := next((facts for facts in difference.missing if _continues(alarm, facts)), None):
            Alarm.objects.filter(pk=alarm.pk).update(**facts._asdict())
            difference.missing.remove(facts)
            del difference.outdated[alarm.pk]
            cleared += [alarm.pk] * (facts.cleared_time is not None)
    return cleared


def _continues(alarm: Alarm, facts: Exceedance) -> bool:
    names = ("rule", "level", "basis", "start_time", "limit", "partner")
    # One from an upload that a feed finds still going on is raised afresh, as a live alarm.
    has_gone_on = facts.end_time > alarm.end_time and not alarm.is_historical
    is_same = all(getattr(facts, name) == getattr(alarm, name) for name in names)
    is_live_pair = alarm.rule == Rule.CONSECUTIVE and not alarm.is_historical  # whose end waits for either sensor
    return is_same and (has_gone_on or facts.end_time == alarm.end_time or is_live_pair)
