"""A machine's stored readings as even steps, and which of those it spent running."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.db.models import QuerySet

from apps.equipment.models import Channel, Machine
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.readings import Readings
from minesafety.epoch import DAY, HOUR, MINUTE
from worker.ml.faults import health

WIDTHS = [minutes * MINUTE for minutes in (1, 2, 5, 10, 15, 30, 60)]  # each divides an hour
LONGEST_HISTORY = 3 * 365 * DAY
LONGEST_WAIT = 2 * MINUTE  # for one sensor that lags behind the others
DRIVES = ("state", "running", "current", "power", "speed", "flow")  # what shows running, the surest first


@dataclass
class Rig:
    """A machine with its sensors."""

    machine: Machine
    roles: tuple[str, ...]
    sensors: list[Sensor]

    @cached_property
    def holds(self) -> list[int]:
        return [store.holds_for(sensor, sensor.last_step) for sensor in self.sensors]

    @cached_property
    def drive(self) -> int | None:
        if self.machine.drive in self.roles:
            return self.roles.index(self.machine.drive)
        words = [{sensor.kind, *role.split()} for role, sensor in zip(self.roles, self.sensors, strict=True)]
        return next((at for word in DRIVES for at, own in enumerate(words) if word in own), None)

    def usual_width(self) -> int:
        steps = [sensor.last_step for sensor in self.sensors if sensor.last_step and not sensor.hold_seconds]
        usual = 0.9 * np.median(steps or [MINUTE])  # less a little, for jitter
        return next((width for width in WIDTHS if width >= usual), HOUR)

    def settled_until(self, width: int, now: int) -> int | None:
        """The end of the last step to which no sensor is expected to add."""
        if not (ends := [sensor.last_time for sensor in self.sensors if sensor.last_time is not None]):
            return None
        regular = (sensor for sensor in self.sensors if not sensor.hold_seconds)
        expected = [one.last_time + (one.last_step or 1) for one in regular if one.last_time is not None]
        until = max(min(expected, default=now), max(ends) - LONGEST_WAIT)
        return min(until, max(ends) + max(*self.holds, width), now + width) // width * width


def rigs_of(machines: QuerySet[Machine]) -> list[Rig]:
    links = defaultdict(list)
    channels = Channel.objects.filter(machine__in=machines)
    sensors = {sensor.pk: sensor for sensor in Sensor.with_staged.filter(pk__in=channels.values("sensor"))}
    for owner, role, sensor_id in channels.values_list("machine", "role", "sensor"):
        if sensor_id in sensors:
            links[owner].append((role, sensors[sensor_id]))
    return [Rig(one, tuple(role for role, _ in links[one.pk]), [s for _, s in links[one.pk]]) for one in machines]


@dataclass(frozen=True)
class Steps:
    """Only those in which some sensor had a value."""

    times: np.ndarray  # of the newest reading in each
    values: np.ndarray  # (steps, channels): means, NaN where missing
    drives: np.ndarray  # the drive's smallest size in each, so that a step with a stop in it is not running

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> "Steps":
        return Steps(self.times[rows], self.values[rows], self.drives[rows])

    def between(self, start: int, end: int) -> "Steps":
        return self[slice(*np.searchsorted(self.times, [start, end]))]

    def running(self, level: float | None) -> "Steps":
        return self if level is None else self[self.drives > level]


class Grid:
    """Gathers one machine's readings, a piece at a time, into steps from `start` up to `end`."""

    def __init__(self, rig: Rig, start: int, end: int, width: int) -> None:
        self.rig, self.start, self.end, self.width = rig, start, end, width
        # Row 0 takes what came before the start, whose value may still hold.
        shape = (len(rig.sensors), (end - start) // width + 1)
        self.sums, self.counts, self.last_values = np.zeros(shape), np.zeros(shape), np.full(shape, np.nan)
        self.last_times, self.lows = np.zeros(shape, np.int64), np.full(shape[1], np.nan)

    def reach(self, column: int) -> int:
        """From when that sensor's readings are needed."""
        return (self.start - self.rig.holds[column]) // MINUTE * MINUTE

    def add(self, column: int, readings: Readings) -> None:
        readings = readings[: readings.times.searchsorted(self.end)]
        rows, measured = np.maximum((readings.times - self.start) // self.width + 1, 0), readings.measured
        values = np.where(measured, readings.values, np.nan)
        self.last_times[column, rows], self.last_values[column, rows] = readings.times, values
        known = np.isfinite(values)
        rows, values = rows[known], values[known]
        np.add.at(self.sums[column], rows, values)
        np.add.at(self.counts[column], rows, 1.0)
        if column == self.rig.drive:
            np.fmin.at(self.lows, rows, np.abs(values))

    def steps(self) -> Steps:
        rows = np.arange(len(self.lows))
        ends, columns = self.start + self.width * rows, np.arange(len(self.sums))[:, None]
        newest = np.maximum.accumulate(np.where(self.last_times > 0, rows, 0), axis=1)
        is_held = ends - self.last_times[columns, newest] <= np.array(self.rig.holds)[:, None]
        held = np.where(is_held, self.last_values[columns, newest], np.nan)
        values = np.where(self.counts > 0, self.sums / np.maximum(self.counts, 1), held).T
        times = np.maximum(self.last_times.max(axis=0), ends - self.width)
        drives = self.lows if self.rig.drive is None else np.fmin(self.lows, np.abs(values[:, self.rig.drive]))
        return Steps(times, values, drives)[(rows > 0) & ~np.isnan(values).all(axis=1)]


def read_history(rig: Rig, start: int, end: int | None, width: int) -> Steps:
    """A chunk at a time, so that years of readings never lie in memory together."""
    firsts = [sensor.first_time for sensor in rig.sensors if sensor.first_time is not None]
    if end is None or not firsts or (start := max(start, min(firsts), end - LONGEST_HISTORY)) >= end:
        return Steps(np.empty(0, np.int64), np.empty((0, len(rig.roles))), np.empty(0))
    grid = Grid(rig, start // width * width, end, width)
    for column, sensor in enumerate(rig.sensors):
        for piece in store.pieces(sensor, grid.reach(column), end):
            grid.add(column, piece)
    return grid.steps()


def fill(grids: Iterable[Grid]) -> None:
    """Many short grids, with one query for all the sensors that are needed from the same time."""
    wanted = defaultdict(list)
    for grid in grids:
        for column, sensor in enumerate(grid.rig.sensors):
            wanted[grid.reach(column)].append((grid, column, sensor))
    for start, places in wanted.items():
        end = max(grid.end for grid, _, _ in places)
        each = store.read_each([sensor for _, _, sensor in places], start, end)
        for (grid, column, _), readings in zip(places, each, strict=True):
            grid.add(column, readings)


def stop_level(rig: Rig, steps: Steps) -> float | None:
    """At or under it the machine is stopped. None where no sensor can tell."""
    if rig.drive is None:
        return None
    if rig.machine.stopped_below is not None:
        return rig.machine.stopped_below
    if rig.sensors[rig.drive].kind == "state":
        return 0.5
    return health.stop_level(np.abs(steps.values[:, rig.drive])) or 0.0


def whole_cycles(times: np.ndarray, values: np.ndarray, size: int) -> Sequence[np.ndarray]:
    """The last time and the means of every `size` running steps."""
    count = len(times) // size
    blocks = values[: count * size].reshape(count, size, values.shape[1])
    known = (~np.isnan(blocks)).sum(axis=1)
    means = np.nansum(blocks, axis=1) / np.where(known, known, np.nan)
    return times[size - 1 :: size], means.astype(np.float32)
