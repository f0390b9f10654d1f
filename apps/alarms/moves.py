"""The face moves: placing, moving, replacing and retiring sensors. Nothing that was true before is rewritten."""

import math
from typing import Any

from django.db import transaction

from apps.alarms.answers import plain
from apps.alarms.calibration_mode import running_calibration
from apps.alarms.evaluation import own_alarms
from apps.alarms.limits import LONGEST_REASON, check_past, edit_sensor
from apps.alarms.models import Basis
from apps.alarms.settling import rejudge, settle_pairs
from apps.jobs.models import Job
from apps.sensors.limits import LIMIT_FIELDS
from apps.sensors.models import LONGEST_TAG, Placement, Sensor
from apps.sensors.readings import EARLIEST, from_ms, now_ms
from apps.sensors.register import add_sensors, new_sensor
from apps.sites.locks import lock
from apps.sites.people import Person, name_of
from minesafety.refusal import Refusal

Action = Placement.Action


@transaction.atomic
def move_sensor(
    sensor: Sensor,
    person: Person,
    *,
    place: str | None = None,
    airway: str | None = None,
    position: float | None = None,
    since: int | None = None,
    reason: str = "",
    **limits: Any,
) -> Job | None:
    """What is left out stays, and a sensor that is new to an airway goes to its downwind end.

    The move is dated now, unless it only records where the sensor has always been. It puts a retired sensor back
    in service. `limits` are those of the new place, as `edit_sensor` takes them and with its result.
    """
    last = _latest(sensor)
    place = sensor.name if place is None else plain(place, "A place", 200)
    airway = (last.airway if last else "") if airway is None else _spelt_as_known(sensor, airway)
    position = _position(sensor, last, airway, position)
    is_first = last is None and since in (None, EARLIEST) and sensor.name in ("", place)
    if is_first:
        _record(sensor, Action.PLACED, EARLIEST, person, reason, place, airway, position)
    elif last is None or sensor.is_retired or (last.place, last.airway, last.position) != (place, airway, position):
        since = _dated(sensor, last, since)
        _record(sensor, Action.MOVED, since, person, reason, place, airway, position)
    if limits.keys() <= {"in_foreground"}:
        return None
    return edit_sensor(sensor, person, reason=reason or f"Placed at {place}", since=since, **limits)


@transaction.atomic
def retire_sensor(sensor: Sensor, person: Person, *, since: int | None = None, reason: str = "") -> None:
    """It is no longer expected to report. Its history stays, and a reading that still comes is judged as before."""
    last = _latest(sensor)
    # Readings from after its retirement can leave an exceedance open, which only retiring it again will end.
    if sensor.is_retired and not own_alarms(sensor).open().exists():
        raise Refusal(f"{sensor.tag} is retired already. Move it to put it back in service.")
    if running_calibration(sensor):
        raise Refusal(f"{sensor.tag} is in calibration mode. End that first, so that its last reading is judged.")
    if not reason.strip():
        raise Refusal(f"Give the reason for retiring {sensor.tag}. It is kept with the change.")
    since = _dated(sensor, last, since)
    ended = own_alarms(sensor).during(since - 1, since).filter(basis=Basis.MEASURED, is_historical=False)
    if ended.filter(acknowledged_at=None).exists():
        raise Refusal(f"{sensor.tag} has an exceedance that nobody has answered, and retiring it would end that.")
    sensor.retirements = [*(sensor.retirements or ()), since]
    _record(sensor, Action.RETIRED, since, person, reason, sensor.name, "", None)
    rejudge(sensor, since, f"{sensor.tag} was retired", in_hindsight=True)


@transaction.atomic
def replace_sensor(
    sensor: Sensor,
    person: Person,
    *,
    tag: str = "",
    since: int | None = None,
    reason: str = "",
    in_foreground: bool = False,
) -> tuple[Sensor, Job | None]:
    """Another instrument takes its place and its limits: under the same tag, or under `tag` while this one retires."""
    last = _latest(sensor)
    if sensor.is_retired:
        raise Refusal(f"{sensor.tag} is retired, so it has no place for another to take.")
    since, tag = _dated(sensor, last, since), plain(tag, "A tag", LONGEST_TAG)
    where = (last.place, last.airway, last.position) if last else (sensor.name, "", None)
    if tag in ("", sensor.tag):
        _record(sensor, Action.REPLACED, since, person, reason, *where)
        return sensor, None
    heir = add_sensors(sensor.site, [new_sensor(sensor.site, tag, sensor.name, sensor.kind, sensor.unit)])[tag]
    if heir.is_staged or heir.kind not in (sensor.kind, "unknown"):
        raise Refusal(f"{tag} cannot take over from {sensor.tag}: it measures something else, or is being imported.")
    retire_sensor(sensor, person, since=since, reason=f"Replaced by {tag}. {reason}".strip())
    why = f"Replaces {sensor.tag}. {reason}".strip()
    _record(heir, Action.REPLACED, _dated(heir, _latest(heir), since), person, why, *where)
    unit = heir.unit or sensor.unit
    fields: dict[str, Any] = {"kind": sensor.kind, "unit": unit, "calibration_days": sensor.calibration_days}
    if sensor.limits_confirmed:
        fields |= dict(zip(LIMIT_FIELDS, sensor.limits.in_unit(unit), strict=False))
    dated = since if heir.limits_confirmed else None
    return heir, edit_sensor(heir, person, reason=why, since=dated, in_foreground=in_foreground, **fields)


def _latest(sensor: Sensor) -> Placement | None:
    lock(sensor.site)
    sensor.refresh_from_db()
    return sensor.placements.first()


def _dated(sensor: Sensor, last: Placement | None, since: int | None) -> int:
    check_past(since)
    if since is not None and last and since < last.since:
        when = sensor.site.iso(from_ms(last.since))
        raise Refusal(f"{sensor.tag} was {last.action} at {when}. Give that time, to correct it, or a later one.")
    return max(now_ms(), last.since if last else EARLIEST) if since is None else since


def _spelt_as_known(sensor: Sensor, airway: str) -> str:
    """So that another letter case does not quietly make another airway, and part two neighbours."""
    airway = " ".join(plain(airway, "An airway's name", 100).split())
    known = Placement.objects.filter(sensor__site=sensor.site_id).order_by().values_list("airway", flat=True).distinct()
    return next((name for name in known if name.casefold() == airway.casefold()), airway)


def _position(sensor: Sensor, last: Placement | None, airway: str, position: float | None) -> float | None:
    if position is not None and not math.isfinite(position):
        raise Refusal("A position must be a number.")
    if position is not None and not airway:
        raise Refusal("A position is along an airway, so name the airway too.")
    if position is not None or not airway:
        return position
    if last and last.airway == airway:
        return last.position
    others = Placement.objects.filter(sensor__site=sensor.site_id, airway=airway)
    return max((row or 0 for row in others.values_list("position", flat=True)), default=0) + 1


def _record(
    sensor: Sensor,
    action: str,
    since: int,
    person: Person,
    reason: str,
    place: str,
    airway: str,
    position: float | None,
) -> None:
    by, reason = name_of(person), plain(reason, "A reason", LONGEST_REASON)
    if since != EARLIEST and sensor.name and not sensor.placements.exists():
        sensor.placements.create(action=Action.PLACED, since=EARLIEST, place=sensor.name, by=by)
    where = {"place": place, "airway": airway, "position": position}
    sensor.placements.create(action=action, since=since, by=by, reason=reason, **where)
    sensor.name, sensor.is_retired, sensor.version = place, action == Action.RETIRED, sensor.version + 1
    sensor.save(update_fields=["name", "is_retired", "retirements", "version"])
    if sensor.kind == "co":
        settle_pairs(sensor.site_id, since, f"{sensor.tag} was {action}", in_hindsight=True)
