"""Issuing forecasts from the newest readings, and scoring earlier ones whose time has come."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from django.utils import timezone

from apps.forecasts import packs
from apps.forecasts.alerts import update_alerts
from apps.forecasts.current import own_outlook
from apps.forecasts.drift import note_outcome
from apps.forecasts.models import DECIMALS, Forecast, Outlook
from apps.forecasts.units import per_percent
from apps.sensors.models import Sensor
from apps.training.models import ModelVersion
from minesafety.epoch import DAY
from minesafety.refusal import Refusal
from worker.ml.forecast import band
from worker.ml.forecast.forecaster import Forecaster
from worker.ml.forecast.grid import HORIZON, LEADS, Grid
from worker.ml.forecast.selection import NOBODY
from worker.ml.forecast.windows import MEMORY, WindowCutter, Windows
from worker.tasks.forecast_data import grid_for, load_forecaster
from worker.tasks.forecast_memory import memory_of

LEVELS = ("warning", "alarm")


def issue(version: ModelVersion, origins: Mapping[Sensor, int]) -> None:
    outlooks = [_blank(sensor, origin, version) for sensor, origin in origins.items()]
    try:
        forecaster = load_forecaster(version)
    except Refusal as refusal:
        for outlook in outlooks:
            outlook.fault = f"The model cannot be used. {refusal}"
        _keep(outlooks)
        raise
    # A sensor whose clock runs far ahead of the others' gets a grid of its own.
    for group in _close_in_time(outlooks):
        grid = memory_of(version).read(forecaster, group[0].origin - MEMORY, group[-1].origin + 1)
        _score(version, forecaster, grid, group)
        _fill(forecaster, grid, group)
    _keep(outlooks)
    update_alerts(version, outlooks)


def _keep(outlooks: Sequence[Outlook]) -> None:
    packs.keep(_record(each) for each in outlooks if each.leads)
    fields = [field.name for field in Outlook._meta.fields if not field.primary_key]
    Outlook.objects.bulk_create(outlooks, update_conflicts=True, unique_fields=["sensor"], update_fields=fields)


def _blank(sensor: Sensor, origin: int, version: ModelVersion) -> Outlook:
    """With no forecast yet, but with the sensor's record under this model."""
    outlook = own_outlook(sensor, version) or Outlook(sensor=sensor, version=version)
    outlook.origin, outlook.made_at, outlook.limits = origin, timezone.now(), sensor.limits.levels
    outlook.start, outlook.peak, outlook.fault = None, None, ""
    outlook.leads, outlook.chances, outlook.drivers, outlook.missing = [], {}, [], []
    return outlook


def _close_in_time(outlooks: Iterable[Outlook]) -> list[list[Outlook]]:
    groups: list[list[Outlook]] = []
    for outlook in sorted(outlooks, key=lambda each: each.origin):
        if not groups or outlook.origin - groups[-1][0].origin > DAY:
            groups.append([])
        groups[-1].append(outlook)
    return groups


def _fill(forecaster: Forecaster, grid: Grid, outlooks: Sequence[Outlook]) -> None:
    target_of = {key: index for index, key in enumerate(forecaster.target_keys)}
    targets = np.array([target_of[each.sensor.tag] for each in outlooks])
    cells = np.searchsorted(grid.times, [each.origin for each in outlooks])
    known = ~np.isnan(grid.means[forecaster.layout.targets[targets], cells])
    outlooks = [each for each, has_value in zip(outlooks, known, strict=True) if has_value]
    cutter, rows = WindowCutter(grid, forecaster.layout), (targets[known], cells[known])
    windows = cutter.cut(*rows)
    stretch = np.array([each.widening for each in outlooks])[:, None] * forecaster.stretch
    predicted = forecaster.outlook(windows).stretched(stretch).heeding(cutter.last_hour(*rows), grid.step)
    values = _rounded(np.dstack([predicted.forecast, predicted.low, predicted.high]))
    peaks = _rounded(predicted.expected_peak[:, -1])
    chances = {
        level: predicted.chance(np.array([e.limits.get(level, np.nan) / per_percent(e.sensor) for e in outlooks]))
        for level in LEVELS
    }
    for row, (outlook, start) in enumerate(zip(outlooks, _rounded(windows.now), strict=True)):
        outlook.start, outlook.peak = start, peaks[row]
        outlook.leads = [
            dict(zip(("minutes", "forecast", "low", "high"), (minutes, *three), strict=True))
            for minutes, three in zip(LEADS, values[row], strict=True)
        ]
        if not outlook.sensor.falling:
            outlook.chances = {level: round(float(chances[level][row, -1]), 6) for level in outlook.limits}
    _explain(forecaster, windows, outlooks)


def _explain(forecaster: Forecaster, windows: Windows, outlooks: Sequence[Outlook]) -> None:
    channels = forecaster.layout.channels[windows.target, 1:]
    rows = zip(outlooks, channels, windows.alive[:, 1:], _rounded(forecaster.drivers(windows)), strict=True)
    for outlook, neighbours, alive, (own, *effects, clock) in rows:
        drivers = [("Its own recent trend", own)] + [("Time of day", clock)] * int(forecaster.layout.knows_habits[0])
        for neighbour, is_alive, effect in zip(neighbours, alive, effects, strict=True):
            if is_alive:
                drivers.append((forecaster.keys[neighbour], effect))
            elif neighbour != NOBODY:
                outlook.missing.append(forecaster.keys[neighbour])
        outlook.drivers = sorted(drivers, key=lambda driver: -abs(driver[1]))


def _score(version: ModelVersion, forecaster: Forecaster, grid: Grid, outlooks: Sequence[Outlook]) -> None:
    by_sensor = {outlook.sensor_id: outlook for outlook in outlooks}
    waiting = Forecast.objects.filter(sensor__in=by_sensor, is_scored=False, origin__lte=grid.times[-1] - HORIZON)
    ripe = [each for each in waiting.order_by() if each.origin + HORIZON <= by_sensor[each.sensor_id].origin]
    ripe.sort(key=lambda each: each.origin)
    if ripe and ripe[0].origin < grid.times[0]:  # left over from before a long break; the rest wait for the next turn
        grid = grid_for(version.site, forecaster, ripe[0].origin, ripe[0].origin + DAY)
        ripe = [each for each in ripe if each.origin + HORIZON <= grid.times[-1]]
    row = {key: index for index, key in enumerate(grid.keys)}
    for forecast in ripe:
        outlook = by_sensor[forecast.sensor_id]
        actual = float(grid.means[row[outlook.sensor.tag], np.searchsorted(grid.times, forecast.origin + HORIZON)])
        forecast.is_scored, forecast.actual = True, None if np.isnan(actual) else round(actual, DECIMALS)
        if forecast.actual is not None and forecast.version_id == version.pk:
            missed = note_outcome(outlook, forecast, forecast.actual, grid.step)
            outlook.widening = float(band.adapt(np.array(outlook.widening), np.array(float(missed)), grid.step))
    Forecast.objects.bulk_create(
        ripe, update_conflicts=True, unique_fields=["id"], update_fields=["actual", "is_scored"]
    )


def _record(outlook: Outlook) -> Forecast:
    values = {name: outlook.leads[-1][name] for name in ("forecast", "low", "high")}
    values |= {name: getattr(outlook, name) for name in ("sensor_id", "version_id", "origin", "start", "peak")}
    return Forecast(**values)


def _rounded(values: np.ndarray) -> Any:
    return values.astype(float).round(DECIMALS).tolist()
