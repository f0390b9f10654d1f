"""Adding sensors and changing what is known about them."""

import math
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
BEARING_ON_ALARMS = {"kind", "unit", "warning", "alarm", "falling"}
MOST_SENSORS = 20_000  # to a site; a large mine has about a thousand


def new_sensor(site: Site, tag: str, name: str = "", kind: str = UNKNOWN, unit: str = "") -> Sensor:
    """Not yet saved, and with the strict limits of its kind."""
    if Sensor.with_staged.filter(site=site).count() >= MOST_SENSORS:
        raise Refusal(f"A site holds at most {MOST_SENSORS:,} sensors.")
    sensor = Sensor(site=site, tag=tag, name=name[:200], kind=kind, unit=tidy_unit(unit) or KINDS[kind].standard_unit)
    _give_default_limits(sensor)
    _check(sensor)
    return sensor


@transaction.atomic
def change_sensor(sensor: Sensor, user: User | None, **given: Any) -> bool:
    """Set the given fields, and log who did. Giving a limit confirms the limits.

    Returns whether its history may hold exceedances that are not yet registered. The caller then re-evaluates it.
    """
    before = Sensor.with_staged.select_for_update().get(pk=sensor.pk)
    sensor.refresh_from_db()
    for name, value in given.items():
        setattr(sensor, name, value)
    _settle_unit(sensor, before, given)
    _settle_limits(sensor, before, given)
    _check(sensor)

    pairs = {name: [getattr(before, name), getattr(sensor, name)] for name in (*EDITABLE, "limits_confirmed")}
    changed = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    if not changed:
        return False
    outdates = bool(changed.keys() & BEARING_ON_ALARMS) and sensor.last_time is not None
    sensor.history_outdated |= outdates
    for name, value in store.survey(sensor).items() if outdates else ():
        setattr(sensor, name, value)
    sensor.save()
    SensorChange.objects.create(sensor=sensor, user=user, fields=changed)
    return outdates and ("unit" in changed or sensor.limits.catches_more_than(before.limits))


def _settle_unit(sensor: Sensor, before: Sensor, given: dict[str, Any]) -> None:
    if sensor.kind not in KINDS:
        raise Refusal(f"{sensor.tag}: “{sensor.kind}” is not a kind. The kinds are {', '.join(KINDS)}.")
    if sensor.kind != before.kind and "unit" not in given and KINDS[before.kind].units:
        sensor.unit = ""  # it went with the former kind
    stated = set(sensor.chunks.exclude(source__state=Source.State.WITHDRAWN).values_list("unit", flat=True)) - {""}
    sensor.unit = tidy_unit(sensor.unit) or min(stated, default=KINDS[sensor.kind].standard_unit)
    for unit in stated:
        if not can_convert(sensor.kind, unit, sensor.unit):
            raise Refusal(
                f"{sensor.tag} has readings in {unit}, which do not convert to {sensor.unit}. "
                "If their file had the unit wrong, read that import again with the right one."
            )
    if _is_same_quantity(sensor, before) and sensor.unit != before.unit:
        # Readings that named no unit came in the confirmed one, and must not be relabelled.
        sensor.chunks.filter(unit="").update(unit=before.unit)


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
