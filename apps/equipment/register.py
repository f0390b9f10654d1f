"""Adding machines, and changing what is known about them."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import F

from apps.anomalies.sets import wake
from apps.equipment import alerts
from apps.equipment.models import TASK, Channel, Entry, Machine, Score
from apps.equipment.sets import log_set
from apps.sensors.kinds import UNKNOWN
from apps.sensors.models import Sensor
from apps.sensors.selection import chosen_sensors
from apps.sites.models import Site
from minesafety.refusal import Refusal

REFRESH_JOB = "worker.tasks.faults_upkeep.refresh_all"
MOST_MACHINES, MOST_CHANNELS = 2_000, 64
LONGEST_CYCLE = 10_080  # minutes: a week
# What readings mean for a machine, so that scores found under other values say nothing.
DECISIVE = ("kind", "drive", "stopped_below", "dataset_id", "cycle_minutes", "is_retired")
Link = tuple[str, str]  # a sensor's tag, and its role or ""


@transaction.atomic
def save_machine(site: Site, machine: Machine | None, sensors: Sequence[Link] | None = None, **given: Any) -> Machine:
    """Add one, or set the given fields of one. `sensors` replaces those that it has."""
    machine = Machine.objects.select_for_update().get(pk=machine.pk) if machine else Machine(site=site)
    before = _decisive(machine)
    for name, value in given.items():
        setattr(machine, name, value)
    machine.name, machine.drive = " ".join(machine.name.split()), role_name(machine.drive)
    channels = before[-1] if sensors is None else _channels(site, sensors)
    _check(site, machine, [role for role, _ in channels])
    machine.save()
    if channels != before[-1]:
        machine.channels.all().delete()
        Channel.objects.bulk_create(Channel(machine=machine, role=role, sensor_id=pk) for role, pk in channels)
    if machine.entries.filter(event=Entry.Event.FAILURE).exists():
        log_set(site, machine.kind)
    outdate(machine, forget=_decisive(machine) != before)
    if machine.is_retired:
        alerts.clear_all(machine)
    return machine


def outdate(machine: Machine, forget: bool = False) -> None:
    """Have it scored again. With `forget` it has no scores meanwhile."""
    Machine.objects.filter(pk=machine.pk).update(changes=F("changes") + 1)
    if forget:
        Score.objects.filter(machine=machine).delete()
    machine.refresh_from_db()
    transaction.on_commit(lambda: wake(REFRESH_JOB))


def find_machine(site: Site, name: str) -> Machine | None:
    return site.machines.filter(name__iexact=" ".join(name.split())).first()


def role_name(text: str) -> str:
    return " ".join(text.lower().split())


def _decisive(machine: Machine) -> tuple[Any, ...]:
    channels = list(machine.channels.values_list("role", "sensor")) if machine.pk else []
    return *(getattr(machine, name) for name in DECISIVE), channels


def _channels(site: Site, links: Sequence[Link]) -> list[tuple[str, int]]:
    if len(links) > MOST_CHANNELS:
        raise Refusal(f"A machine has at most {MOST_CHANNELS} sensors.")
    sensors = chosen_sensors(site, [tag for tag, _ in links]) if links else []
    if len(sensors) != len(links):
        raise Refusal("Name each of a machine's sensors once, by its tag.")
    kinds = Counter(sensor.kind for sensor in sensors)
    roles = [role_name(role or _usual_role(sensor, kinds)) for (_, role), sensor in zip(links, sensors, strict=True)]
    if twice := [role for role, count in Counter(roles).items() if count > 1]:
        raise Refusal(f"Two sensors have the role “{twice[0][:100]}”. Tell them apart, as in “drive-end vibration”.")
    if not all(len(role) <= 100 and role.isprintable() for role in roles):
        raise Refusal("A role has at most 100 printable characters.")
    return [(role, sensor.pk) for role, sensor in zip(roles, sensors, strict=True)]


def _usual_role(sensor: Sensor, kinds: Counter[str]) -> str:
    is_telling = sensor.kind not in (UNKNOWN, "other") and kinds[sensor.kind] == 1
    return sensor.kind.replace("_", " ") if is_telling else sensor.tag[:100]


def _check(site: Site, machine: Machine, roles: list[str]) -> None:
    if not (
        0 < len(machine.name) <= 100 and len(machine.place) <= 200 and (machine.name + machine.place).isprintable()
    ):
        raise Refusal("A machine's name has 1 to 100 printable characters, and its place at most 200.")
    if (other := find_machine(site, machine.name)) and other != machine:
        raise Refusal(f"There is already a machine called “{other}”.")
    if machine.pk is None and site.machines.count() >= MOST_MACHINES:
        raise Refusal(f"A site holds at most {MOST_MACHINES:,} machines.")
    if machine.kind not in Machine.Kind.values:
        raise Refusal(
            f"{machine}: “{machine.kind[:40]}” is not a kind. The kinds are {', '.join(Machine.Kind.values)}."
        )
    if machine.drive and machine.drive not in roles:
        raise Refusal(
            f"{machine} has no sensor in the role “{machine.drive}”. Its roles: {', '.join(roles) or 'none'}."
        )
    if machine.stopped_below is not None and not math.isfinite(machine.stopped_below):
        raise Refusal("The level under which it is stopped must be a number.")
    if not 1 <= machine.cycle_minutes <= LONGEST_CYCLE:
        raise Refusal(f"A cycle lasts from 1 to {LONGEST_CYCLE:,} minutes.")
    if machine.dataset and (machine.dataset.site_id, machine.dataset.task) != (site.pk, TASK):
        raise Refusal(f"“{machine.dataset}” is not one of this site's data sets for equipment.")
