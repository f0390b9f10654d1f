"""Adding sensors and changing what is known about them."""

import copy
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.sensors import store
from apps.sensors.kinds import KINDS, UNKNOWN, can_convert, tidy_unit
from apps.sensors.limit_changes import check_limits, date_limits, give_default_limits, is_same_quantity, settle_limits
from apps.sensors.limits import LIMIT_FIELDS
from apps.sensors.models import Sensor, SensorChange, Source
from apps.sensors.presets import find_preset
from apps.sensors.readings import EARLIEST, now_ms
from apps.sites.models import Site
from apps.sites.people import Person, name_of
from minesafety.refusal import Refusal

EDITABLE = ("name", "kind", "unit", *LIMIT_FIELDS, "hold_seconds", "calibration_days")
MOST_SENSORS = 20_000  # to a site; a large mine has about a thousand


def new_sensor(site: Site, tag: str, name: str = "", kind: str = UNKNOWN, unit: str = "") -> Sensor:
    """Not yet saved, and with the strict limits of its kind."""
    sensor = Sensor(site=site, tag=tag, name=name[:200], kind=kind, unit=tidy_unit(unit) or KINDS[kind].standard_unit)
    give_default_limits(sensor)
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
def change_sensor(sensor: Sensor, person: Person, reason: str = "", since: int | None = None, **given: Any) -> bool:
    """Set the given fields, and log who did and why. `changed` explains `since`.

    Returns whether that judges stored readings differently. The caller then re-evaluates them.
    """
    before = Sensor.with_staged.select_for_update(no_key=True).get(pk=sensor.pk)
    after = changed(before, given, since)
    pin_unit(before, after)
    save_change(before, after, person, reason)
    if outdates(before, after):
        Sensor.with_staged.filter(pk=sensor.pk).update(**store.survey(after))
    sensor.refresh_from_db()
    return outdates(before, after)


def changed(before: Sensor, given: dict[str, Any], since: int | None = None, now: int | None = None) -> Sensor:
    """A copy with the given fields, and all that follows from them. Giving a limit confirms the limits.

    Its limits hold from `since`, which is EARLIEST for a correction of all history. Left out, that is so for a
    first set-up, and any later change holds from now.
    """
    sensor = copy.copy(before)
    for name, value in given.items():
        setattr(sensor, name, value)
    _take_from_preset(sensor, before, given)
    _settle_unit(sensor, before, given)
    settle_limits(sensor, before, given)
    _check(sensor)
    date_limits(sensor, before, since, now or now_ms())
    sensor.history_outdated |= outdates(before, sensor)
    return sensor


def save_change(before: Sensor, after: Sensor, person: Person, reason: str = "") -> None:
    pairs = {name: [getattr(before, name), getattr(after, name)] for name in (*EDITABLE, "limits_confirmed")}
    fields = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    is_redated = before.timeline != after.timeline
    if fields or is_redated:
        after.version += 1
        after.save(update_fields=[*fields, "earlier_limits", "history_outdated", "version"])
        since = after.timeline.starts[-1] if is_redated else None
        SensorChange.objects.create(sensor=after, by=name_of(person), fields=fields, reason=reason, since=since)


def pin_unit(before: Sensor, after: Sensor, sparing: Iterable[Source] = ()) -> None:
    """Readings that named no unit came in the confirmed one, and must not be relabelled when that changes."""
    if after.unit != before.unit and is_same_quantity(after, before):
        store.fold(before.site_id)
        before.chunks.filter(unit="").exclude(source__in=sparing).update(unit=before.unit)


def judged_alike(one: Sensor, other: Sensor) -> bool:
    marks = [(each.timeline, each.calibration_spans, each.retirements) for each in (one, other)]
    return marks[0] == marks[1]


def outdates(before: Sensor, after: Sensor) -> bool:
    """Whether the limits differ for some time that has readings."""
    if before.last_time is None:
        return False
    return before.timeline.periods(EARLIEST, before.last_time + 1) != after.timeline.periods(
        EARLIEST, before.last_time + 1
    )


def _take_from_preset(sensor: Sensor, before: Sensor, given: dict[str, Any]) -> None:
    if given.get("preset") and sensor.preset != before.preset:
        preset = find_preset(sensor.preset)
        if sensor.kind == UNKNOWN:
            sensor.kind = preset.limits.kind
        if sensor.calibration_days is None and KINDS[preset.limits.kind].is_gas:
            sensor.calibration_days = preset.law.calibration_days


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


def _check(sensor: Sensor) -> None:
    check_limits(sensor)
    if "\0" in sensor.tag + sensor.name + sensor.unit:
        raise Refusal(f"The sensor {sensor.tag!r} has a null character in its tag, name or unit.")
    try:
        sensor.clean_fields(exclude={field.name for field in Sensor._meta.fields} - {"tag", *EDITABLE})
    except ValidationError as error:
        faults = " ".join(f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items())
        raise Refusal(f"Sensor “{sensor.tag[:60]}”, {faults}") from None
