"""Setting up zones."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from apps.fire.cameras import remove_camera
from apps.fire.inputs import unfit
from apps.fire.models import Zone
from apps.sensors.readings import now_ms
from apps.sensors.selection import chosen_sensors
from apps.sites.models import Site
from minesafety.fusion import ahp
from minesafety.fusion.rule import CASES, DEFAULT, HEAT, LABELS, PAPER, UNITS
from minesafety.refusal import Refusal

MOST_SENSORS = 24
# The highest limit and rise that still mean anything. A slip such as 24000 would otherwise blind the zone.
HIGHEST = {HEAT: 200, "smoke": 5, "co": 1000}


@transaction.atomic
def save_zone(
    zone: Zone,
    user: User | None,
    name: str | None = None,
    sensors: Sequence[str] | None = None,
    rule: str | None = None,
    matrices: Mapping[str, Any] | None = None,
    limits: Mapping[str, float] | None = None,
    rises: Mapping[str, float] | None = None,
) -> Zone:
    """What is left out stays as it is. The zone's stored readings are then judged again."""
    zone.name, zone.rule = (zone.name if name is None else name).strip(), rule or zone.rule
    if not 0 < len(zone.name) <= 100 or not zone.name.isprintable():
        raise Refusal("A zone's name has from 1 to 100 printable characters.")
    if zone.site.fire_zones.filter(name__iexact=zone.name).exclude(pk=zone.pk).exists():
        raise Refusal(f"There is already a zone called “{zone.name}”.")
    if zone.rule not in (DEFAULT, PAPER):
        raise Refusal(f"The rule is {DEFAULT} or {PAPER}.")
    for case, matrix in (matrices or {}).items():
        if case not in CASES:
            raise Refusal(f"The matrices are {', '.join(CASES)}.")
        zone.matrices[case] = ahp.checked(matrix, len(CASES[case]))
    zone.limits, zone.rises = zone.limits | _levels(limits or {}, "limit"), zone.rises | _levels(rises or {}, "rise")
    zone.changed_time, zone.changed_by, zone.progress = now_ms(), user, {}
    zone.save()
    if sensors is not None:
        _set_sensors(zone, [tag for tag in sensors if tag])
    return zone


@transaction.atomic
def remove_zone(zone: Zone) -> None:
    """Its events stay, and so do their alarms."""
    for camera in zone.cameras.all():
        remove_camera(camera)
    zone.delete()


def find_zone(site: Site, name: str) -> Zone | None:
    return site.fire_zones.filter(name__iexact=name.strip()).first()


def weights_of(zone: Zone) -> dict[str, dict[str, Any]]:
    found = {case: ahp.priorities(zone.matrices[case]) for case in reversed(CASES)}
    return {
        case: {
            "weights": dict(zip(CASES[case], priorities.weights, strict=True)),
            "consistency_ratio": priorities.consistency_ratio,
            "is_consistent": priorities.is_consistent,
        }
        for case, priorities in found.items()
    }


def _set_sensors(zone: Zone, tags: list[str]) -> None:
    chosen = chosen_sensors(zone.site, tags) if tags else []
    if len(chosen) > MOST_SENSORS:
        raise Refusal(f"A zone has at most {MOST_SENSORS} sensors. Split it into smaller ones.")
    for sensor in chosen:
        if reason := unfit(sensor):
            raise Refusal(f"{sensor.tag} cannot join a zone. {reason}.")
    zone.sensors.set(chosen)


def _levels(values: Mapping[str, float], what: str) -> dict[str, float]:
    for source, value in values.items():
        if source not in UNITS:
            raise Refusal(f"A {what} is for {', '.join(UNITS)}.")
        if not (math.isfinite(value) and 0 < value <= HIGHEST[source]):
            raise Refusal(f"{LABELS[source]}: the {what} is above 0 and at most {HIGHEST[source]} {UNITS[source]}.")
    return dict(values)
