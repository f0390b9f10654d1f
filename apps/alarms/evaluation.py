"""Comparing the alarm register with what a sensor's readings now say."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
from django.db.models import Min

from apps.alarms.exceedances import Exceedance, find, stretches, without_echoes
from apps.alarms.models import Alarm, Alarms, Revision, Rule
from apps.alarms.series import Series, fall_of, series_of
from apps.sensors import store
from apps.sensors.kinds import KINDS, can_convert, convert
from apps.sensors.limits import FALLS, sign_of
from apps.sensors.models import Sensor
from apps.sensors.readings import CLOCK_ERROR, LATEST, now_ms
from minesafety.bulk import insert_rows

FACTS = Exceedance._fields
ROWS_PER_COMMIT = 2000


@dataclass
class Difference:
    sensor: Sensor
    missing: list[Exceedance]  # those that the register lacks
    outdated: dict[int, Exceedance]  # by id: alarms that the readings no longer bear out

    @classmethod
    def between(cls, sensor: Sensor, found: list[Exceedance], registered: dict[int, Exceedance]) -> "Difference":
        ids = {facts: pk for pk, facts in registered.items()}
        confirmed = {ids[facts] for facts in found if facts in ids}
        confirmed |= {pk for pk, facts in registered.items() if sensor.is_pruned_at(facts.cleared_time)}
        outdated = {pk: facts for pk, facts in registered.items() if pk not in confirmed}
        return cls(sensor, [facts for facts in found if facts not in ids], outdated)


def quiet_band(sensor: Sensor) -> tuple[float, float, int]:
    """Low, high and since, with no query: a reading strictly between those values, from that time on, raises nothing.

    Unless it is over range, or the sensor has an alarm in force at or after its time, it needs no evaluation.
    """
    triggers = sensor.limits.triggers
    if any(rule in FALLS for rule, _ in triggers):
        return math.inf, -math.inf, 0
    low = max((each.limit for (rule, _), each in triggers.items() if sign_of(rule) < 0), default=-math.inf)
    high = min((each.limit for (rule, _), each in triggers.items() if sign_of(rule) > 0), default=math.inf)
    return low, high, max([sensor.timeline.starts[-1], *(sensor.retirements or ())])


def compare(
    sensor: Sensor, first: int, last: int, view: store.View = store.PUBLISHED, until: int = LATEST, is_new: bool = False
) -> Difference:
    """After a change to the readings from `first` to `last`. It looks as far either way as exceedances reach.

    Readings from `until` on are left out. `is_new` says that no alarm is in force from `first` on, to save queries.
    """
    alarms = own_alarms(sensor)
    while not is_new and (running := _earliest_start(alarms, first)) is not None:
        first = running
    found: list[Exceedance] = []
    ends: dict[str, int] = {}  # by series: the time up to which `found` is complete
    for series in series_of(sensor, view):
        # What the register holds at `last` may have gone on beyond it, so the all-clear must come later.
        runs, ends[series.fall] = _found(series, first, series.reach(last) + (not is_new), until)
        found += in_register_unit(sensor, without_echoes(runs))
    if is_new:
        return Difference(sensor, found, {})
    rows = registered(alarms.filter(start_time__gte=first, start_time__lt=max([last + 1, *ends.values()])))
    rows = {pk: row for pk, row in rows.items() if row.start_time < ends.get(fall_of(row.rule), last + 1)}
    return Difference.between(sensor, found, rows)


def own_alarms(sensor: Sensor) -> Alarms:
    """Those in the register that follow from its readings alone."""
    return Alarm.objects.current().filter(sensor=sensor).exclude(rule=Rule.CONSECUTIVE).order_by()


def registered(alarms: Alarms) -> dict[int, Exceedance]:
    """By id. Of twins, the one that was raised live comes last, and is the one that stays."""
    return {pk: Exceedance(*row) for pk, *row in alarms.order_by("-is_historical", "-pk").values_list("pk", *FACTS)}


def record(differences: Iterable[Difference], revision: Revision | None) -> None:
    """Raise the missing alarms as historical and supersede the outdated ones, in short commits."""
    outdated: list[int] = []

    def missing() -> Iterator[tuple[Any, ...]]:
        for difference in differences:
            outdated.extend(difference.outdated)
            sensor = difference.sensor
            shared = (sensor.site_id, sensor.pk, register_unit(sensor), True, revision.pk if revision else None)
            yield from (shared + facts for facts in difference.missing)

    rows = missing()
    while batch := list(islice(rows, ROWS_PER_COMMIT)):
        insert_rows(Alarm, ("site_id", "sensor_id", "unit", "is_historical", "raised_by_id", *FACTS), batch)
    supersede(outdated, revision)


def supersede(ids: list[int], revision: Revision | None) -> None:
    for start in range(0, len(ids), ROWS_PER_COMMIT):
        Alarm.objects.current().filter(pk__in=ids[start : start + ROWS_PER_COMMIT]).update(superseded_by=revision)


def register_unit(sensor: Sensor) -> str:
    """Gases are registered in the unit that the law uses, whatever the sensor reports."""
    kind = KINDS[sensor.kind]
    in_standard = kind.is_gas and can_convert(sensor.kind, sensor.unit, kind.standard_unit)
    return kind.standard_unit if in_standard else sensor.unit


def in_register_unit(sensor: Sensor, found: list[Exceedance]) -> list[Exceedance]:
    unit = register_unit(sensor)
    if unit == sensor.unit or not found:
        return found
    pairs = convert(np.array([(run.peak, run.limit) for run in found], float), sensor.kind, sensor.unit, unit).tolist()
    return [
        run._replace(peak=None if math.isnan(peak) else peak, limit=limit)
        for run, (peak, limit) in zip(found, pairs, strict=True)
    ]


def _earliest_start(alarms: Alarms, time: int) -> int | None:
    """Of the alarms that began before this time, and that a reading at it could still have changed."""
    return alarms.during(time - 1, time).aggregate(start=Min("start_time"))["start"]


def _found(series: Series, first: int, past: int, until: int) -> tuple[list[Exceedance], int]:
    """The exceedances from `first` on, and the time up to which they are complete. Retiring a sensor ends them."""
    found: list[Exceedance] = []
    end = past
    retirements = [time for time in series.sensor.retirements or () if first < time < until]
    # A file's readings from the future are judged apart, or they would end what a feed says of now.
    future = [time for time in [now_ms() + CLOCK_ERROR] if series.sensor.fed_by is not None and first < time < until]
    for start, stop in pairwise([first, *sorted(retirements + future), until]):
        for stretch in stretches(series.pieces(start, past + 1, stop), series.triggers, past):
            found += find(stretch, series.triggers)
            end = max(end, int(stretch.times[-1]) + 1)
        if stop in retirements:
            found = [run._replace(cleared_time=stop) if run.cleared_time is None else run for run in found]
        if stop >= past:
            break
    return found, end
