"""Imported units, and lives from a site's log, as the machines that fault models read."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
from django.db.models import Q

from apps.equipment.layouts.runs import Runs, Unit
from apps.equipment.log import Life, lives_of
from apps.equipment.models import Attachment
from apps.sensors.readings import EARLIEST, to_ms
from apps.sites.models import Site
from minesafety.epoch import DAY, HOUR
from worker.ml.faults.data import Machine
from worker.tasks.faults_media import Taken, by_step, encode, taken_of
from worker.tasks.faults_steps import Rig, read_history, rigs_of, stop_level, whole_cycles

LONGEST_UNSEEN = DAY  # between a life's last running hour and its failure; after more, its end was not recorded


def has_separate_rows(runs: Runs) -> bool:
    """Whether each row is a specimen of its own, rather than the next step of one machine."""
    has_order = any(unit.cycles is not None or unit.times is not None for unit in runs.units)
    return runs.layout == "secom" or (runs.layout in ("labelled", "runs") and len(runs.units) == 1 and not has_order)


def machines_of(units: Sequence[Unit], signals: Sequence[str], rows_apart: bool, prefix: str = "") -> Iterator[Machine]:
    channels = tuple(signals)
    for unit in units:
        if not rows_apart:
            yield _machine(unit, channels, prefix)
            continue
        for row in range(len(unit.values)):
            labels = None if unit.labels is None else unit.labels[row : row + 1]
            yield Machine(f"{prefix}{row + 1}", channels, unit.values[row : row + 1], np.ones(1), labels=labels)


def _machine(unit: Unit, channels: tuple[str, ...], prefix: str) -> Machine:
    content = {"sound": unit.sound, "picture": unit.picture}
    heard, seen = ({0: encode(kind, data, unit.name)} if data else {} for kind, data in content.items())
    return Machine(
        name=prefix + unit.name,
        channels=channels,
        signals=unit.values,
        ages=np.arange(1.0, len(unit.values) + 1) if unit.cycles is None else unit.cycles,
        group=unit.group,
        failed=unit.life_left == 0,
        fault=unit.fault,
        labels=unit.labels,
        sounds=heard,
        pictures=seen,
    )


def logged_lives(site: Site, kind: str, as_of: datetime) -> Iterator[tuple[Machine, np.ndarray]]:
    """Each life in running hours, with their times. Nothing recorded later counts, so every trial sees the same."""
    now = to_ms(as_of)
    taken = taken_of(Attachment.objects.filter(machine__site=site, machine__kind=kind, recorded_at__lte=as_of))
    for rig in rigs_of(site.machines.filter(kind=kind)):
        width = rig.usual_width()
        steps = read_history(rig, EARLIEST, rig.settled_until(width, now - width), width)
        running = steps.running(stop_level(rig, steps))
        standing = Q(withdrawn_at=None) | Q(withdrawn_at__gt=as_of)
        for number, life in enumerate(lives_of(rig.machine.entries.filter(standing, recorded_at__lte=as_of)), 1):
            own = running.between(life.start, life.end)
            times, values = whole_cycles(own.times, own.values, HOUR // width)
            if len(times):
                during = [each for each in taken[rig.machine.pk] if life.start <= each.time <= times[-1]]
                yield life_as_machine(rig, times, values, during, f", life {number}", life), times


def life_as_machine(
    rig: Rig, times: np.ndarray, values: np.ndarray, taken: list[Taken], suffix: str = "", life: Life | None = None
) -> Machine:
    failed = bool(life and life.failed and life.end - times[-1] <= LONGEST_UNSEEN)
    placed = by_step(taken, times)
    return Machine(
        name=rig.machine.name + suffix,
        channels=rig.roles,
        signals=values,
        ages=np.arange(1.0, len(times) + 1),
        group=rig.machine.name,
        failed=failed,
        fault=life.fault if life and failed else "",
        sounds=placed["sounds"],
        pictures=placed["pictures"],
    )
