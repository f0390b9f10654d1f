"""Replaying a site's history through a model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.db.models import Max, Min

from apps.forecasts.units import per_percent
from apps.sensors import clock
from apps.sensors.models import Sensor
from apps.sites.models import Site
from minesafety.epoch import DAY
from minesafety.refusal import Refusal
from worker.ml.forecast.forecaster import Forecaster
from worker.ml.forecast.grid import HORIZON, LEADS, Grid
from worker.ml.forecast.replay import Replay, Replayed
from worker.ml.forecast.windows import MEMORY
from worker.tasks.forecast_data import grid_for

COLUMNS = ("origin", "sensor", "lead_minutes", "forecast", "low", "high", "p_exceed", "expected_peak")
WARM_UP = DAY  # of unreported forecasts, so that the band starts out as it would have stood
CELLS_AT_ONCE, LONGEST_SPAN = 3_000_000, 30 * DAY


class Backtest:
    def __init__(self, site: Site, forecaster: Forecaster, start: int, end: int, limit: float | None) -> None:
        """`limit` is in each sensor's own unit. Without it, each has its warning level, or else its alarm level."""
        self.site, self.forecaster = site, forecaster
        methane = site.sensors.filter(kind="methane")
        by_tag = {sensor.tag: sensor for sensor in methane}
        # A sensor that the site no longer has is a blank one, with no readings.
        self.sensors: Sequence[Sensor] = [by_tag.get(key) or Sensor(tag=key) for key in forecaster.target_keys]
        self.untrained = sorted(by_tag.keys() - set(forecaster.target_keys))
        self.units = np.array([per_percent(sensor) for sensor in self.sensors])
        self.limits = np.array([limit or _own_limit(sensor) for sensor in self.sensors]) / self.units
        span = methane.aggregate(first=Min("first_time"), last=Max("last_time"))
        self.start, self.end = max(start, span["first"] or 0), min(end, (span["last"] or 0) + 1)
        if self.start >= self.end:
            raise Refusal(f"{site} has no methane readings in that period.")

    def replay(self) -> Iterator[tuple[Grid, Replayed]]:
        forecaster, replay = self.forecaster, Replay(self.forecaster)
        length = int(np.clip(CELLS_AT_ONCE * forecaster.step // len(forecaster.keys), 2 * WARM_UP, LONGEST_SPAN))
        for at in range(self.start - WARM_UP, self.end, length):
            stop = min(at + length, self.end)
            grid = grid_for(self.site, forecaster, at - MEMORY, stop + HORIZON)
            for _ in replay.over(grid, at, self.start):
                pass
            yield from ((grid, part) for part in replay.over(grid, max(at, self.start), stop))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Those of COLUMNS, in each sensor's unit."""
        tags = np.array([sensor.tag for sensor in self.sensors], object)
        for _, part in self.replay():
            if not len(part.origin):
                continue
            unit = self.units[part.target, None]
            values = [part.outlook.forecast, part.outlook.low, part.outlook.high, part.outlook.expected_peak]
            forecast, low, high, peak = ((each * unit).round(5).ravel().tolist() for each in values)
            chance = part.outlook.chance(self.limits[part.target]).round(8).ravel()
            origins, sensors = (
                np.repeat(each, len(LEADS)).tolist()
                for each in (clock.iso(part.origin, self.site.zone), tags[part.target])
            )
            chances = np.where(np.isnan(chance), np.array(None), chance).tolist()
            yield from zip(origins, sensors, LEADS * len(unit), forecast, low, high, chances, peak, strict=True)


def _own_limit(sensor: Sensor) -> float:
    return np.nan if sensor.falling else min(sensor.limits.levels.values(), default=np.nan)
