"""Adding and changing sampling points, with a record of who changed what."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils.text import capfirst

from apps.heating import watch
from apps.heating.indices import INDICES
from apps.heating.models import SENSOR_KINDS, SamplingPoint
from apps.heating.series import points_of
from apps.sensors.kinds import KINDS, can_convert
from apps.sensors.readings import from_ms, to_ms
from apps.sites.locks import lock
from apps.sites.models import Site
from apps.training.runs import Person, name_of
from minesafety.refusal import Refusal

MOST_POINTS = 500
MOST_PERIODS = 200
HIGHEST = {"area": 200, "airflow": 2000, "intake_co": 100, "intake_co2": 5}
SWITCHES = ("n2_excludes_argon", "is_sealed", "is_retired")
SETTINGS = ("name", *SENSOR_KINDS, *HIGHEST, *SWITCHES)


def find_point(site: Site, name: str) -> SamplingPoint | None:
    """Whatever its letter case and spacing."""
    return next((point for point in points_of(site) if same_name(point.name) == same_name(name)), None)


def get_point(site: Site, name: str) -> SamplingPoint:
    if point := find_point(site, name):
        return point
    raise Refusal(f"{site} has no sampling point “{name[:100]}”.")


def same_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def save_point(site: Site, pk: int | None, person: Person, reason: str = "", **changes: Any) -> SamplingPoint:
    """A new one if `pk` is None. `limits` may hold only some indices. Its alerts follow the change at once."""
    with transaction.atomic():
        lock(site)
        point = points_of(site).get(pk=pk) if pk else SamplingPoint(site=site)
        before = _in_words(point)
        if "limits" in changes:
            changes |= {"limits": point.limits | changes["limits"], "limits_confirmed": True}
        for name, value in changes.items():
            setattr(point, name, value)
        point.name = " ".join(point.name.split())
        _check(point)
        point.save()
        if changed := {name: [before[name], now] for name, now in _in_words(point).items() if now != before[name]}:
            point.changes.create(by=name_of(person), reason=reason, fields=changed)
    if pk or point.sensors:
        watch.check(point)
    return point


def read_periods(site: Site, lines: Sequence[str]) -> list[list[int | None]]:
    """Each line is a start, and then "to" and an end unless it goes on."""
    periods: list[list[int | None]] = []
    for line in filter(str.strip, lines):
        first, _, last = line.lower().partition("to")
        start, end = (
            to_ms(site.parse_time(first.upper())),
            to_ms(site.parse_time(last.upper())) if last.strip() else None,
        )
        if end is not None and end <= start:
            raise Refusal(f"The nitrogen injection “{line.strip()}” must end after it starts.")
        periods.append([start, end])
    return periods


def write_periods(point: SamplingPoint) -> list[str]:
    return [
        " to ".join(point.site.iso(from_ms(t)) for t in period if t is not None) for period in point.nitrogen_periods
    ]


def _check(point: SamplingPoint) -> None:
    if not 0 < len(point.name) <= 100 or not point.name.isprintable():
        raise Refusal("A sampling point's name has 1 to 100 printable characters.")
    others = list(point.site.sampling_points.exclude(pk=point.pk).values_list("name", flat=True))
    if same_name(point.name) in map(same_name, others):
        raise Refusal(f"There is already a sampling point called “{point.name}”.")
    if len(others) >= MOST_POINTS or len(point.nitrogen_periods) > MOST_PERIODS:
        raise Refusal(f"A site may have {MOST_POINTS} sampling points, each with {MOST_PERIODS} nitrogen injections.")
    for name, sensor in point.sensors.items():
        kind = KINDS[SENSOR_KINDS[name]]
        is_right = sensor.site_id == point.site_id and sensor.kind == SENSOR_KINDS[name]
        if not is_right or not can_convert(sensor.kind, sensor.unit, kind.standard_unit):
            raise Refusal(f"{sensor.tag} is not one of this site's sensors of the kind “{kind.label}”.")
    for name, highest in HIGHEST.items():
        if not 0 <= (getattr(point, name) or 0) <= highest:
            raise Refusal(f"{_label(name)} must be between 0 and {highest:,}.")
    if point.air_speed and not point.area:
        raise Refusal("An air speed gives an airflow only with the airway's cross-section. Give its area.")
    for name in point.limits:
        _check_limits(point, name)


def _check_limits(point: SamplingPoint, name: str) -> None:
    if name not in INDICES:
        raise Refusal(f"There is no index “{name[:60]}”. Choose from: {', '.join(INDICES)}.")
    limits = list(point.levels(name).values())
    if not all(0 < limit < math.inf for limit in limits) or limits != sorted(limits):
        raise Refusal(
            f"{INDICES[name].label}: the limits must be above zero, with the warning no higher than the alarm."
        )


def _in_words(point: SamplingPoint) -> dict[str, str]:
    words = {_label(name): _word(getattr(point, name)) for name in SETTINGS}
    for name, index in INDICES.items():
        words[index.label] = ", ".join(f"{level} {limit:g}" for level, limit in point.levels(name).items()) or "none"
    periods = "; ".join(write_periods(point)) or "none"
    return words | {"Nitrogen injection": periods, "Limits confirmed": _word(point.limits_confirmed)}


def _word(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, int | float) else str(value or "none")


def _label(name: str) -> str:
    return capfirst(str(getattr(SamplingPoint._meta.get_field(name), "verbose_name", name)))
