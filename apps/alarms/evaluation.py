"""Comparing the alarm register with what a sensor's readings now say."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from django.db.models import Min

from apps.alarms.exceedances import Exceedance, find, stretches
from apps.alarms.models import Alarm, Revision
from apps.sensors import store
from apps.sensors.kinds import KINDS, can_convert, convert
from apps.sensors.models import Sensor
from apps.sensors.readings import LATEST, Readings
from minesafety.bulk import insert_rows

FACTS = (*Exceedance._fields, "limit", "unit")
ROWS_PER_COMMIT = 2000
Facts = tuple[Any, ...]


@dataclass
class Difference:
    sensor: Sensor
    missing: list[Facts]  # exceedances that the register lacks
    outdated: list[int]  # alarms that the readings no longer bear out


def compare(
    sensor: Sensor, first: int, last: int, view: store.View = store.PUBLISHED, has_alarms: bool = True
) -> Difference:
    """After a change to the readings from `first` to `last`. It looks as far either way as exceedances reach.

    A caller who knows that no alarm is in force from `first` on saves two queries by saying so.
    """
    if not has_alarms:
        return Difference(sensor, _found(sensor, first, last, view)[0], [])
    alarms = Alarm.objects.current().filter(sensor=sensor).order_by()
    running = alarms.during(first - 1, first).aggregate(start=Min("start_time"))["start"]
    first = first if running is None else running
    found, end = _found(sensor, first, last, view)
    registered = alarms.filter(start_time__gte=first, start_time__lt=end).values_list("pk", *FACTS)
    rows = list(registered.order_by("-is_historical", "-pk"))  # of twins, the one that was raised live stays
    ids = {row[1:]: row[0] for row in rows}
    confirmed = {ids[facts] for facts in found if facts in ids}
    missing = [facts for facts in found if facts not in ids]
    return Difference(sensor, missing, [row[0] for row in rows if row[0] not in confirmed])


def record(differences: Iterable[Difference], revision: Revision | None, is_historical: bool) -> None:
    """Raise the missing alarms and supersede the outdated ones, in short commits."""
    outdated: list[int] = []

    def missing() -> Iterator[Facts]:
        for difference in differences:
            outdated.extend(difference.outdated)
            shared = (difference.sensor.site_id, difference.sensor.pk, is_historical, revision.pk if revision else None)
            yield from (shared + facts for facts in difference.missing)

    rows = missing()
    while batch := list(islice(rows, ROWS_PER_COMMIT)):
        insert_rows(Alarm, ("site_id", "sensor_id", "is_historical", "raised_by_id", *FACTS), batch)
    for start in range(0, len(outdated), ROWS_PER_COMMIT):
        Alarm.objects.current().filter(pk__in=outdated[start : start + ROWS_PER_COMMIT]).update(superseded_by=revision)


def register_unit(sensor: Sensor) -> str:
    """Gases are registered in the unit that the law uses, whatever the sensor reports."""
    kind = KINDS[sensor.kind]
    in_standard = kind.is_gas and can_convert(sensor.kind, sensor.unit, kind.standard_unit)
    return kind.standard_unit if in_standard else sensor.unit


def _found(sensor: Sensor, first: int, last: int, view: store.View) -> tuple[list[Facts], int]:
    """The exceedances from `first` on, and the time up to which they are complete."""
    found: list[Facts] = []
    end = last + 1
    if sensor.limits.levels:
        for stretch in stretches(_onwards(sensor, first, last, view), sensor.limits, past=last):
            found += _facts(sensor, find(stretch, sensor.limits))
            end = max(end, int(stretch.times[-1]) + 1)
    return found, end


def _onwards(sensor: Sensor, first: int, last: int, view: store.View) -> Iterator[Readings]:
    """In two steps, as the readings after `last` are seldom needed."""
    yield from store.pieces(sensor, first, last + 1, view)
    yield from store.pieces(sensor, last + 1, LATEST, view)


def _facts(sensor: Sensor, found: list[Exceedance]) -> list[Facts]:
    unit = register_unit(sensor)
    limits = {level: convert(limit, sensor.kind, sensor.unit, unit) for level, limit in sensor.limits.levels.items()}
    if unit != sensor.unit:
        peaks = convert(np.array([run.peak for run in found], float), sensor.kind, sensor.unit, unit).tolist()
        found = [run._replace(peak=None if math.isnan(peak) else peak) for run, peak in zip(found, peaks, strict=True)]
    return [(*run, limits[run.level], unit) for run in found]
