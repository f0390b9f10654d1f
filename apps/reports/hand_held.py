"""Readings that people take with a hand-held instrument beside a fixed sensor. Where they disagree, both are kept."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from apps.alarms.alerts import clear_alert, raise_alert
from apps.alarms.answers import plain
from apps.reports.models import HandReading
from apps.sensors import store
from apps.sensors.kinds import can_convert, convert
from apps.sensors.models import Sensor
from apps.sensors.placements import limits_at
from apps.sensors.readings import CLOCK_ERROR, now_ms, to_ms
from apps.sensors.selection import chosen_sensors
from apps.sensors.store.spells import spells_each
from apps.sites.models import Site
from apps.sites.templatetags.mine import amount, when
from minesafety.epoch import HOUR
from minesafety.refusal import Refusal

STILL_MATTERS = 12 * HOUR  # a reading typed in by the end of a long shift may still speak of the air


@transaction.atomic
def enter(sensor: Sensor, user: User | str, value: float, time: int | None = None, **words: str) -> HandReading:
    """`value` is in the sensor's unit, and `words` are `taken_by`, `instrument` and `note`."""
    time = now_ms() if time is None else time
    if not math.isfinite(value):
        raise Refusal("A hand-held reading needs a number.")
    if time > now_ms() + CLOCK_ERROR:
        raise Refusal("That time has not come yet. Times are in mine time.")
    words = {name: plain(text, f"“{name}”", 500 if name == "note" else 100) for name, text in words.items()}
    given = {"time": time, "value": value, "unit": sensor.unit, "entered_by": str(user), **words}
    reading = HandReading.objects.create(site=sensor.site, sensor=sensor, **given)
    _alert_on(reading)  # it needs an answer even if a later, clear one was typed in first
    _alert_on_newest(sensor)
    return reading


def enter_as_typed(site: Site, user: User | str, given: Mapping[str, Any]) -> HandReading:
    """From a form, the API or a command: `sensor` is a tag, and `time` is in mine time or left out."""
    if not (tag := str(given.get("sensor") or "").strip()):
        raise Refusal("Name the fixed sensor beside which the reading was taken.")
    try:
        value = float(given.get("value", ""))
    except ValueError:
        raise Refusal("A hand-held reading needs a number, such as 0.85.") from None
    time = to_ms(site.parse_time(given["time"])) if given.get("time") else None
    words = {name: given.get(name) or "" for name in ("taken_by", "instrument", "note")}
    return enter(chosen_sensors(site, [tag])[0], user, value, time, **words)


@transaction.atomic
def strike_out(reading: HandReading, user: User | str, reason: str) -> None:
    if not (reason := plain(reason, "A reason", 500)):
        raise Refusal("Say why the reading is wrong. It stays on the record, struck out.")
    with timezone.override(reading.site.zone):
        words = f"{reason} ({user}, {when(timezone.now().replace(second=0, microsecond=0))})"
    if not HandReading.objects.filter(pk=reading.pk, struck_out="").update(struck_out=words):
        raise Refusal("This reading has been struck out already.")
    reading.struck_out = words
    _alert_on_newest(reading.sensor)


def level_of(reading: HandReading) -> str:
    """By the limits in force when it was taken."""
    value = in_sensors_unit(reading)
    return "" if reading.struck_out or value is None else limits_at(reading.sensor, reading.time).level_at(value)


def in_sensors_unit(reading: HandReading) -> float | None:
    """None where the sensor has since been corrected to a unit that the reading's does not convert to."""
    units = (reading.sensor.kind, reading.unit, reading.sensor.unit)
    return convert(reading.value, *units) if can_convert(*units) else None


def beside_fixed(readings: Iterable[HandReading]) -> list[tuple[HandReading, float | None]]:
    """Each with what the fixed sensor was reading at that moment, if anything."""
    listed = list(readings)
    each = spells_each([(one.sensor, one.time, one.time + 1) for one in listed])
    return list(zip(listed, map(_standing_value, each), strict=True))


def _standing_value(parts: Iterable[store.Spells]) -> float | None:
    for part in parts:
        if len(part.measured) and not np.isnan(value := part.measured.values[-1]):
            return float(value)
    return None


def _alert_on_newest(sensor: Sensor) -> None:
    """A person may find gas that the sensor misses, so the alert stands until a later hand-held reading is clear."""
    newest = sensor.hand_readings.filter(struck_out="").first()
    if newest and level_of(newest):
        _alert_on(newest)
    elif newest is None or in_sensors_unit(newest) is not None:  # one that cannot be judged clears nothing
        clear_alert(sensor.site, _alert_key(sensor), now_ms())


def _alert_on(reading: HandReading) -> None:
    sensor, level = reading.sensor, level_of(reading)
    if level and reading.time > now_ms() - STILL_MATTERS:
        raise_alert(
            sensor.site,
            _alert_key(sensor),
            f"{sensor}: a hand-held instrument read {amount(reading.value, reading.unit)}",
            kind="rule",
            level="warning" if level == "warning" else "alarm",
            time=reading.time,
            sensor=sensor,
            url=reverse("hand-readings", args=[sensor.site.slug]),
            detail="It ends when a later hand-held reading there is within the limits.",
        )


def _alert_key(sensor: Sensor) -> str:
    return f"hand-held:{sensor.pk}"
