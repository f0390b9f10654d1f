"""Adding sensors and changing what is known about them."""

import copy
import math
from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from apps.sensors import store
from apps.sensors.kinds import KINDS, UNKNOWN, can_convert, convert, tidy_unit
from apps.sensors.models import Sensor, SensorChange, Source
from apps.sites.models import Site
from minesafety.refusal import Refusal

EDITABLE = ("name", "kind", "unit", "warning", "alarm", "falling", "hold_seconds")
MOST_SENSORS = 20_000  # to a site; a large mine has about a thousand


def new_sensor(site: Site, tag: str, name: str = "", kind: str = UNKNOWN, unit: str = "") -> Sensor:
    """Not yet saved, and with the strict limits of its kind."""
    sensor = Sensor(site=site, tag=tag, name=name[:200], kind=kind, unit=tidy_unit(unit) or KINDS[kind].standard_unit)
    _give_default_limits(sensor)
    _check(sensor)
    return sensor


def add_sensors(site: Site, sensors: list[Sensor]) -> dict[str, Sensor]:
    """Saves those whose tags are still free, and returns the stored sensor of each tag."""
    stored = Sensor.with_staged.filter(site=site)
    if stored.count() + len(sensors) > MOST_SENSORS:
        raise Refusal(f"A site holds at most {MOST_SENSORS:,} sensors.")
    Sensor.with_staged.bulk_create(sensors, ignore_conflicts=True)
    return {sensor.tag: sensor for sensor in stored.filter(tag__in=[sensor.tag for sensor in sensors])}


@transaction.atomic
def change_sensor(sensor: Sensor, user: User | None, **given: Any) -> bool:
    """Set the given fields, and log who did.

    Returns whether its history may hold exceedances that are not yet registered. The caller then re-evaluates it.
    """
    before = Sensor.with_staged.select_for_update().get(pk=sensor.pk)
    after = changed(before, given)
    pin_unit(before, after)
    save_change(before, after, user)
    if outdates(before, after):
        Sensor.with_staged.filter(pk=sensor.pk).update(**store.survey(after))
    sensor.refresh_from_db()
    return may_hide_exceedances(before, after)


def changed(before: Sensor, given: dict[str, Any]) -> Sensor:
    """A copy with the given fields, and all that follows from them. Giving a limit confirms the limits."""
    sensor = copy.copy(before)
    for name, value in given.items():
        setattr(sensor, name, value)
    _settle_unit(sensor, before, given)
    _settle_limits(sensor, before, given)
    _check(sensor)
    sensor.history_outdated |= outdates(before, sensor)
    return sensor


def save_change(before: Sensor, after: Sensor, user: User | None) -> None:
    pairs = {name: [getattr(before, name), getattr(after, name)] for name in (*EDITABLE, "limits_confirmed")}
    if fields := {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}:
        after.save(update_fields=[*fields, "history_outdated"])
        SensorChange.objects.create(sensor=after, user=user, fields=fields)


def pin_unit(before: Sensor, after: Sensor, sparing: Iterable[Source] = ()) -> None:
    """Readings that named no unit came in the confirmed one, and must not be relabelled when that changes."""
    if after.unit != before.unit and _is_same_quantity(after, before):
        before.chunks.filter(unit="").exclude(source__in=sparing).update(unit=before.unit)


def judged_alike(one: Sensor, other: Sensor) -> bool:
    return (one.kind, one.unit, one.limits) == (other.kind, other.unit, other.limits)


def outdates(before: Sensor, after: Sensor) -> bool:
    return before.last_time is not None and not judged_alike(before, after)


def may_hide_exceedances(before: Sensor, after: Sensor) -> bool:
    """Whether history that was judged as `before` may hold exceedances that only `after` would register."""
    return outdates(before, after) and (after.unit != before.unit or after.limits.catches_more_than(before.limits))


def _settle_unit(sensor: Sensor, before: Sensor, given: dict[str, Any]) -> None:
    if sensor.kind not in KINDS:
        raise Refusal(f"{sensor.tag}: “{sensor.kind}” is not a kind. The kinds are {', '.join(KINDS)}.")
    if sensor.kind != before.kind and "unit" not in given and KINDS[before.kind].units:
        sensor.unit = ""  # it went with the former kind
    stated: set[str] = set()
    if sensor.pk and (not sensor.unit or (sensor.kind, sensor.unit) != (before.kind, before.unit)):
        stated = set(sensor.chunks.exclude(source__state=Source.State.WITHDRAWN).values_list("unit", flat=True)) - {""}
    sensor.unit = tidy_unit(sensor.unit) or min(stated, default=KINDS[sensor.kind].standard_unit)
    for unit in stated:
        if not can_convert(sensor.kind, unit, sensor.unit):
            raise Refusal(
                f"{sensor.tag} has readings in {unit}, which do not convert to {sensor.unit}. "
                "If their file had the unit wrong, read that import again with the right one."
            )


def _is_same_quantity(sensor: Sensor, before: Sensor) -> bool:
    """Whether what was confirmed still holds, rather than a guess or a mistake being put right."""
    same_kind = before.kind in (sensor.kind, UNKNOWN)
    return before.limits_confirmed and same_kind and can_convert(sensor.kind, before.unit, sensor.unit)


def _settle_limits(sensor: Sensor, before: Sensor, given: dict[str, Any]) -> None:
    limits: dict[str, Any] = {level: given[level] for level in ("warning", "alarm") if level in given}
    if _is_same_quantity(sensor, before):
        kept = before.limits.levels.items()
        limits = {level: convert(limit, sensor.kind, before.unit, sensor.unit) for level, limit in kept} | limits
    elif all(limit is None for limit in limits.values()):
        _give_default_limits(sensor)
        return
    kind = KINDS[sensor.kind]
    if kind.default_limits and "alarm" not in limits and not _is_same_quantity(sensor, before):
        limits["alarm"] = limits["warning"]  # or the default alarm would go, and nothing take its place
    sensor.warning, sensor.alarm, sensor.limits_confirmed = limits.get("warning"), limits.get("alarm"), True
    if "falling" not in given and (sensor.kind != before.kind or not before.limits_confirmed):
        sensor.falling = kind.falling
    if sensor.warning is None or sensor.alarm is None or sensor.warning == sensor.alarm:
        return
    if "falling" not in given and not kind.is_gas:
        sensor.falling = sensor.warning > sensor.alarm
    if sensor.falling != (sensor.warning > sensor.alarm):
        side = "above" if sensor.falling else "below"
        raise Refusal(f"{sensor.tag}: the warning limit {sensor.warning:g} must be {side} the alarm {sensor.alarm:g}.")


def _give_default_limits(sensor: Sensor) -> None:
    kind = KINDS[sensor.kind]
    sensor.warning, sensor.alarm, sensor.falling, sensor.limits_confirmed = None, None, kind.falling, False
    if kind.default_limits and can_convert(sensor.kind, kind.standard_unit, sensor.unit):
        sensor.warning, sensor.alarm = (
            convert(float(limit), sensor.kind, kind.standard_unit, sensor.unit) for limit in kind.default_limits
        )


def _check(sensor: Sensor) -> None:
    kind = KINDS[sensor.kind]
    if not all(map(math.isfinite, sensor.limits.levels.values())):
        raise Refusal(f"{sensor.tag}: a limit must be a number.")
    if kind.is_gas and sensor.falling != kind.falling:
        raise Refusal(f"{sensor.tag}: {kind.label.lower()} alarms on {'low' if kind.falling else 'high'} values.")
    if kind.default_limits and sensor.limits_confirmed and not sensor.limits.levels:
        raise Refusal(f"{sensor.tag}: a sensor for {kind.label.lower()} needs at least one limit.")
    if "\0" in sensor.tag + sensor.name + sensor.unit:
        raise Refusal(f"The sensor {sensor.tag!r} has a null character in its tag, name or unit.")
    try:
        sensor.clean_fields(exclude={field.name for field in Sensor._meta.fields} - {"tag", *EDITABLE})
    except ValidationError as error:
        faults = " ".join(f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items())
        raise Refusal(f"Sensor “{sensor.tag[:60]}”, {faults}") from None
