"""Carrying open alarms on from their last reading beyond the limit, so that a long one costs no more than a short."""

from collections.abc import Collection, Iterable

from apps.alarms.evaluation import Difference, in_register_unit
from apps.alarms.exceedances import Exceedance, Point, find, without_echoes
from apps.alarms.models import Alarm
from apps.alarms.series import series_of
from apps.sensors import store
from apps.sensors.limits import sign_of
from apps.sensors.models import Sensor
from apps.sensors.readings import LATEST, Readings

RECENT = 600_000  # ms


def fetch_recent(arrivals: Iterable[tuple[Sensor, int, Collection[Alarm]]]) -> store.View:
    """What judging these sensors will read, unless it reaches far back: each from its alarms' or its first time."""
    starts = {sensor: min([first, *(alarm.end_time for alarm in alarms)]) for sensor, first, alarms in arrivals}
    newest = max(sensor.last_time or 0 for sensor in starts)
    near = {sensor: start for sensor, start in starts.items() if newest - start < RECENT}
    return store.Fetched(list(near), min(near.values(), default=LATEST))


def resume(
    sensor: Sensor, running: dict[int, Exceedance], first: int, until: int, view: store.View
) -> Difference | None:
    """What `compare` would say of new readings from `first` on, given the alarms in force then or later.

    None where the readings are late, or anything else about the alarms' past may have changed.
    """
    series, rows = series_of(sensor, view), list(running.values())
    began = min(row.start_time for row in rows)
    going = {row.point: row for row in rows if row.cleared_time is None and row.end_time < first}
    is_changed = max([sensor.timeline.starts[-1], *(sensor.retirements or ())]) > began or sensor.history_outdated
    if len(going) < len(rows) or is_changed or [each.fall for each in series] != [""]:
        return None
    going = _echoes(sensor, going) | going
    start = min(row.end_time for row in rows)
    readings = Readings.join(list(series[0].pieces(start, until, until)))
    runs = find(readings, series[0].triggers, lambda point: going[point].end_time if point in going else first)
    found = []
    for run in in_register_unit(sensor, runs):
        earlier = going.get(run.point)
        found.append(_joined(going.pop(run.point), run) if earlier and earlier.end_time == run.start_time else run)
    return None if going else Difference.between(sensor, without_echoes(found), running)


def _echoes(sensor: Sensor, going: dict[Point, Exceedance]) -> dict[Point, Exceedance]:
    """The warnings that the register would leave out, were they no different from their alarms."""
    if sensor.warning is None:
        return {}
    [limit] = {
        run.limit for run in in_register_unit(sensor, [next(iter(going.values()))._replace(limit=sensor.warning)])
    }
    alarms = [row for row in going.values() if (row.rule, row.level) == (sensor.limits.rule, "alarm")]
    return {echo.point: echo for echo in (row._replace(level="warning", limit=limit) for row in alarms)}


def _joined(earlier: Exceedance, later: Exceedance) -> Exceedance:
    def rank(run: Exceedance) -> tuple[bool, float]:
        return run.over_range, max(run.peak or 0, 0) if run.over_range else sign_of(run.rule) * (run.peak or 0)

    top = max(earlier, later, key=rank)
    return later._replace(
        start_time=earlier.start_time,
        dips_ms=earlier.dips_ms + later.dips_ms,
        peak=top.peak,
        peak_time=top.peak_time,
        over_range=top.over_range,
    )
