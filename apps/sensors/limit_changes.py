"""What a change to a sensor makes of its limits, and from when."""

import math
from typing import Any

from apps.sensors.kinds import KINDS, UNKNOWN, can_convert
from apps.sensors.limits import DIFFERENCES, FALLS, LIMIT_FIELDS, VALUES, Limits
from apps.sensors.models import Sensor
from apps.sensors.presets import find_preset
from apps.sensors.readings import EARLIEST
from apps.sensors.timeline import Timeline
from minesafety.refusal import Refusal

SET_POINTS = ("warning", "alarm", "cutoff", "opposite", *FALLS)
ONLY_FOR = {"reversal": "air_speed", "ambient": "co", "consecutive": "co", **dict.fromkeys(FALLS, "pressure")}


def is_same_quantity(sensor: Sensor, before: Sensor) -> bool:
    """Whether what was confirmed still holds, rather than a guess or a mistake being put right."""
    same_kind = before.kind in (sensor.kind, UNKNOWN)
    return before.limits_confirmed and same_kind and can_convert(sensor.kind, before.unit, sensor.unit)


def give_default_limits(sensor: Sensor) -> None:
    kind = KINDS[sensor.kind]
    limits = Limits(falling=kind.falling, kind=sensor.kind, unit=sensor.unit)
    if kind.default_limits and can_convert(sensor.kind, kind.standard_unit, sensor.unit):
        warning, alarm = map(float, kind.default_limits)
        limits = limits._replace(warning=warning, alarm=alarm, unit=kind.standard_unit).in_unit(sensor.unit)
    _give(sensor, limits, confirmed=False)


def settle_limits(sensor: Sensor, before: Sensor, given: dict[str, Any]) -> None:
    """Limits that are not given stay, where they still mean the same. Giving one confirms them."""
    own = {name: given[name] for name in LIMIT_FIELDS if name in given}
    is_kept = is_same_quantity(sensor, before)
    if not (is_kept or own.get("preset") or own.get("reversal") or any(own.get(n) is not None for n in SET_POINTS)):
        give_default_limits(sensor)
        return
    kind = KINDS[sensor.kind]
    kept = Limits(falling=kind.falling, kind=sensor.kind, unit=sensor.unit)
    if is_kept:
        falling = before.falling if sensor.kind == before.kind else kind.falling
        kept = before.limits._replace(kind=sensor.kind, falling=falling).in_unit(sensor.unit)
    limits = kept.updated(own)
    if limits.preset:
        limits = _under_preset(sensor.tag, kept, limits, own)
    elif "falling" not in own and not kind.is_gas and len(set(limits.levels.values())) == 2:
        limits = limits._replace(falling=limits.levels["warning"] > limits.levels["alarm"])
    if limits.alarm is None:
        # A cut-off is always an alarm too. Nor may a gas's default alarm go, with nothing to take its place.
        loses_default = kind.default_limits and "alarm" not in own and not is_kept and limits.warning is not None
        limits = limits._replace(alarm=limits.warning if loses_default else limits.cutoff)
    _give(sensor, limits, confirmed=True)


def date_limits(sensor: Sensor, before: Sensor, since: int | None, now: int) -> None:
    """Keep the former limits for the time before `since`. Those of another quantity mean nothing, and go."""
    is_comparable = before.kind in (sensor.kind, UNKNOWN) and can_convert(sensor.kind, before.unit, sensor.unit)
    if not is_comparable or (since is None and not is_same_quantity(sensor, before)):
        sensor.earlier_limits = None
        return
    former = before.limits._replace(kind=sensor.kind).in_unit(sensor.unit)
    timeline = Timeline.load(before.earlier_limits, former)
    if since is None and former != sensor.limits:
        since = _usual_start(timeline, sensor, now)
    sensor.earlier_limits = (timeline if since is None else timeline.changed(since, sensor.limits)).earlier()


def check_limits(sensor: Sensor) -> None:
    kind, limits, tag = KINDS[sensor.kind], sensor.limits, sensor.tag
    numbers = {name: number for name in (*VALUES, *DIFFERENCES) if (number := getattr(limits, name)) is not None}
    if not all(map(math.isfinite, numbers.values())):
        raise Refusal(f"{tag}: a limit must be a number.")
    if kind.is_gas and sensor.falling != kind.falling:
        raise Refusal(f"{tag}: {kind.label.lower()} alarms on {'low' if kind.falling else 'high'} values.")
    if kind.default_limits and sensor.limits_confirmed and not limits.levels:
        raise Refusal(f"{tag}: a sensor for {kind.label.lower()} needs at least one limit.")
    for name, only in ONLY_FOR.items():
        if (name in numbers or getattr(limits, name)) and sensor.kind != only:
            raise Refusal(f"{tag}: “{name}” is only for the kind “{KINDS[only].label}”.")
    if any(numbers.get(name, 1) <= 0 for name in FALLS) or min(numbers.get(n, 0) for n in ("deadband", "ambient")) < 0:
        raise Refusal(f"{tag}: a fall must be above zero, and a deadband or an ambient level must not be below it.")
    if "restore" in numbers and "cutoff" not in numbers:
        raise Refusal(f"{tag}: a restore level needs a cut-off level.")
    _check_order(tag, limits, numbers)


def _check_order(tag: str, limits: Limits, numbers: dict[str, float]) -> None:
    names = {"warning": "warning limit", "cutoff": "cut-off", "restore": "restore level", "opposite": "opposite limit"}
    pairs = [("warning", "alarm"), ("alarm", "cutoff"), ("restore", "cutoff")]
    for milder, worse in [*pairs, ("opposite", next(iter(limits.levels), "alarm"))]:
        if milder in numbers and worse in numbers and limits.sign * numbers[milder] > limits.sign * numbers[worse]:
            raise Refusal(
                f"{tag}: the {names.get(milder, milder)} {numbers[milder]:g} must be "
                f"{'above' if limits.falling else 'below'} the {names.get(worse, worse)} {numbers[worse]:g}."
            )


def _give(sensor: Sensor, limits: Limits, confirmed: bool) -> None:
    for name in LIMIT_FIELDS:
        setattr(sensor, name, getattr(limits, name))
    sensor.limits_confirmed = confirmed


def _under_preset(tag: str, kept: Limits, asked: Limits, own: dict[str, Any]) -> Limits:
    """The preset's limits, with the site's own where those are tighter. One that is left blank is the preset's."""
    preset = find_preset(asked.preset)
    if preset.limits.kind != asked.kind:
        raise Refusal(
            f"{tag} measures {KINDS[asked.kind].label.lower()}, and the preset {preset.key} is for another kind."
        )
    law = preset.limits_for(asked.unit, asked.ambient)
    if asked.preset != kept.preset:
        start = _with_own_warning(law, kept, own.get("alarm") or law.alarm)
    else:
        shift = (asked.ambient or 0) - (kept.ambient or 0) if preset.over_ambient else 0
        start = kept.updated({level: round(limit + shift, 9) for level, limit in kept.levels.items()})
    limits = start.updated({name: getattr(law, name) if value is None else value for name, value in own.items()})
    for name in ("alarm", "restore"):  # a tighter cut-off takes with it those that were not given
        level, cutoff = getattr(limits, name), limits.cutoff
        if own.get(name) is None and level is not None and cutoff is not None and law.sign * (level - cutoff) > 0:
            limits = limits.updated({name: cutoff})
    _check_tighter(tag, limits, law)
    return limits


def _with_own_warning(law: Limits, kept: Limits, alarm: float | None) -> Limits:
    """Most laws give no warning level, so the site's is worth keeping where it still comes before the alarm."""
    if law.warning is not None or kept.warning is None or alarm is None or kept.falling != law.falling:
        return law
    return law._replace(warning=kept.warning) if law.sign * (alarm - kept.warning) > 0 else law


def _check_tighter(tag: str, limits: Limits, law: Limits) -> None:
    ours = limits.triggers
    is_looser = (law.consecutive and not limits.consecutive) or any(
        key not in ours or ours[key].trip > theirs.trip or ours[key].within > theirs.within
        for key, theirs in law.triggers.items()
        if key[0] != "reversal"  # which the law asks for only in some seams
    )
    if is_looser:
        raise Refusal(
            f"{tag}: a site's own limits may be tighter than its preset's, never looser. {law.preset} says: "
            f"{'; '.join(law.describe())}. If that does not govern this place, choose another preset or none."
        )


def _usual_start(timeline: Timeline, sensor: Sensor, now: int) -> int:
    """Now. But tighter limits also cover the readings that are still on their way, which hides nothing."""
    if sensor.last_time is None:
        return EARLIEST
    former = timeline.limits[-1]
    if sensor.limits.catches_more_than(former) and not former.catches_more_than(sensor.limits):
        return max(min(now, sensor.last_time + 1), timeline.starts[-1])
    return now
