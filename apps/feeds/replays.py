"""Replays: a copy of a site, which pages nobody, and gets a stored period of its readings."""

from collections import Counter
from itertools import count
from typing import Any, NamedTuple, TypeVar

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Max, Min, Model, ProtectedError

from apps.alarms.models import Alarm, Alarms, Basis, ResponsePolicy
from apps.feeds.models import Replay
from apps.sensors import store
from apps.sensors.models import Placement, Sensor
from apps.sensors.placements import Whereabouts
from apps.sensors.readings import EARLIEST, now_ms
from apps.sensors.register import EDITABLE
from apps.sites.locks import lock
from apps.sites.models import Role, Site
from apps.sites.sites import create_site, namesakes
from minesafety.refusal import Refusal

MOST_REPLAYS = 10  # to a site
FASTEST = 3600
Row = TypeVar("Row", bound=Model)


class Compared(NamedTuple):
    sensor: str
    level: str
    original: int
    replayed: int


@transaction.atomic
def create_replay(site: Site, user: User | None, start: int, end: int, speed: float | None, wait: bool) -> Replay:
    """With a speed the readings come as if live. With none they come at once, at their own times."""
    lock(site)
    if site.is_replay:
        raise Refusal("This site is itself a replay. Replay the site that it copies.")
    if speed is not None and not 1 <= speed <= FASTEST:
        raise Refusal(f"The speed must be from 1 to {FASTEST:,}. Leave it out to play everything at once.")
    if site.replays.count() >= MOST_REPLAYS:
        raise Refusal(f"A site keeps at most {MOST_REPLAYS} replays. Delete one first.")
    stored = site.sensors.aggregate(first=Min("first_time"), last=Max("last_time"))
    if stored["first"] is None or stored["first"] >= end or stored["last"] < start:
        raise Refusal(f"{site} has no readings in that period.")
    start, end = max(start, stored["first"]), min(end, stored["last"] + 1)
    period = {"start_time": start, "position": start, "end_time": end}
    replay = site.replays.create(copy=_copy_site(site, start), created_by=user, speed=speed, **period)
    if not wait:
        start_replay(replay)
    return replay


def start_replay(replay: Replay) -> None:
    waiting = Replay.objects.filter(pk=replay.pk, state=Replay.State.WAITING)
    if not waiting.update(state=Replay.State.PLAYING, began_at=now_ms()):
        raise Refusal("This replay has been started already.")
    replay.refresh_from_db()


def stop_replay(replay: Replay) -> None:
    if not end_replay(replay, Replay.State.STOPPED):
        raise Refusal("This replay is not playing.")


@transaction.atomic
def end_replay(replay: Replay, state: Replay.State, error: str = "") -> bool:
    """The silence that follows is no alarm."""
    lock(replay.copy)
    replay.copy.sensors.update(fed_by=None)
    return bool(Replay.objects.filter(pk=replay.pk, state=Replay.State.PLAYING).update(state=state, error=error))


def remove_replay(replay: Replay) -> None:
    """With its copy, and all that was done there."""
    end_replay(replay, Replay.State.STOPPED)
    store.discard(replay.copy.sources.all())
    try:
        replay.copy.delete()
    except ProtectedError:
        raise Refusal("The copy holds records that cannot be deleted.") from None


def comparison(replay: Replay) -> list[Compared]:
    """The measured exceedances in what has been played so far."""
    measured = Alarm.objects.current().filter(basis=Basis.MEASURED)
    original = _counted(measured.filter(site=replay.site_id).during(replay.start_time, replay.position))
    replayed = _counted(measured.filter(site=replay.copy_id))
    return [Compared(*key, original[key], replayed[key]) for key in sorted(original.keys() | replayed.keys())]


def _counted(alarms: Alarms) -> Counter[tuple[str, str]]:
    rows = alarms.order_by().values_list("sensor__tag", "level").annotate(Count("pk"))
    return Counter({(tag, level): number for tag, level, number in rows})


def _copy_site(site: Site, start: int) -> Site:
    """It has no destinations or tokens, and no administrator who could add any."""
    names = (f"{site.name[:80]} replay {number}" for number in count(1))
    copy = create_site(next(name for name in names if not namesakes(name)), site.timezone, is_simulated=True)
    copy.is_replay = True
    copy.save(update_fields=["is_replay"])
    for member in site.members.all():
        copy.members.create(user_id=member.user_id, role=min(member.role, Role.ENGINEER))
    for row in (*site.shifts.all(), *ResponsePolicy.objects.filter(site=site)):
        _twin(row, site=copy).save()
    sensors = _copy_sensors(site, copy, start)
    for plan in site.action_plans.all():
        _twin(plan, site=copy, sensor=sensors.get(plan.sensor_id or 0)).save()
    return copy


def _copy_sensors(site: Site, copy: Site, start: int) -> dict[int, Sensor]:
    """With today's limits, in the places that they had at the start. Returns them by the ids of their originals."""
    names = ("tag", "limits_confirmed", *EDITABLE)
    sensors = {row.pop("id"): Sensor(site=copy, **row) for row in site.sensors.values("id", *names)}
    Sensor.objects.bulk_create(sensors.values())
    placed = Whereabouts(site).all_at(start)
    Placement.objects.bulk_create(_twin(row, sensor=sensors[pk], since=EARLIEST) for pk, row in placed.items())
    return sensors


def _twin(row: Row, **changes: Any) -> Row:
    kept = {field.attname: getattr(row, field.attname) for field in row._meta.fields if field.name not in changes}
    return type(row)(**{name: value for name, value in kept.items() if name != "id"}, **changes)
