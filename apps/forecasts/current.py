"""A site's forecasts as they stand. Pages, the API and commands all read them here."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from apps.forecasts.drift import Record, record_of
from apps.forecasts.freshness import GRACE, Moment, methane_sensors
from apps.forecasts.models import TASK, Outlook, PredictedAlert
from apps.forecasts.units import shown
from apps.sensors.models import Sensor
from apps.sites.models import Site
from apps.training.models import ModelVersion
from apps.training.versions import active_version


@dataclass(frozen=True)
class SensorForecast:
    """Values are in the sensor's unit. With a `reason` there is no forecast, and they are None or empty."""

    sensor: Sensor
    reason: str
    record: Record | None = None
    outlook: Outlook | None = None

    @property
    def origin(self) -> int | None:
        return self.outlook.origin if self.outlook else None

    @property
    def start(self) -> float | None:
        return self._shown("start")

    @property
    def peak(self) -> float | None:
        return self._shown("peak")

    @cached_property
    def leads(self) -> list[dict[str, Any]]:
        return [
            lead | {name: shown(self.sensor, lead[name]) for name in ("forecast", "low", "high")}
            for lead in (self.outlook.leads if self.outlook else [])
        ]

    @property
    def at_horizon(self) -> dict[str, Any] | None:
        """The 20-minute `forecast`, `low` and `high`."""
        return self.leads[-1] if self.leads else None

    @property
    def chances(self) -> dict[str, float]:
        """By level. One for a limit that has since changed is left out, and one that has since been reached is 1."""
        if self.outlook is None:
            return {}
        limits = self.sensor.limits.levels
        return {
            level: 1.0 if (self.sensor.last_value or 0) >= limits[level] else chance
            for level, chance in self.outlook.chances.items()
            if self.outlook.limits[level] == limits.get(level)
        }

    @property
    def reached(self) -> str:
        """The highest level that has just been measured, if any."""
        return next((level for level in ("alarm", "warning") if self.chances.get(level) == 1), "")

    @property
    def promises_relief(self) -> bool:
        """It is at a limit, and the model expects a fall, as gas usually does. It cannot know if the cause is over."""
        return bool(self.reached and self.at_horizon and self.at_horizon["forecast"] < (self.sensor.last_value or 0))

    @property
    def drivers(self) -> list[dict[str, Any]]:
        pairs = self.outlook.drivers if self.outlook else []
        return [{"input": name, "effect": shown(self.sensor, effect)} for name, effect in pairs]

    @property
    def missing(self) -> list[str]:
        return self.outlook.missing if self.outlook else []

    def _shown(self, name: str) -> float | None:
        return shown(self.sensor, getattr(self.outlook, name)) if self.outlook else None


@dataclass(frozen=True)
class SiteForecasts:
    version: ModelVersion | None = None  # none: no model is active, and the rest is empty
    is_live: bool = False  # otherwise the forecasts start where the uploaded data ends
    sensors: list[SensorForecast] = field(default_factory=list)  # the likeliest to reach a limit first
    alerts: list[PredictedAlert] = field(default_factory=list)  # those still standing
    record: Record | None = None

    @property
    def drift(self) -> str:
        return self.record.drift if self.record else ""


def site_forecasts(site: Site, only: Collection[int] | None = None) -> SiteForecasts:
    """With `only`, for the sensors with these ids and for those with a predicted alert."""
    version = active_version(site, TASK)
    if version is None:
        return SiteForecasts()
    alerts = list(site.predicted_alerts.filter(outcome=PredictedAlert.Outcome.OPEN).select_related("sensor"))
    sensors = methane_sensors(site, None if only is None else [*only, *(alert.sensor_id for alert in alerts)])
    moment = Moment(site, version, sensors)
    outlooks = [own_outlook(sensor, version) for sensor in sensors]
    rows = [_row(sensor, outlook, moment) for sensor, outlook in zip(sensors, outlooks, strict=True)]
    record = record_of(filter(None, outlooks))
    return SiteForecasts(version, moment.is_live, sorted(rows, key=_urgency, reverse=True), alerts, record)


def own_outlook(sensor: Sensor, version: ModelVersion) -> Outlook | None:
    outlook = getattr(sensor, "outlook", None)
    return outlook if outlook and outlook.version_id == version.pk else None


def _row(sensor: Sensor, outlook: Outlook | None, moment: Moment) -> SensorForecast:
    record = record_of([outlook] if outlook else [])
    if obstacle := moment.obstacle(sensor):
        return SensorForecast(sensor, obstacle, record)
    if outlook is None or not 0 <= moment.origin(sensor) - outlook.origin <= moment.step + GRACE:
        return SensorForecast(sensor, "Waiting for the worker to forecast from its newest readings.", record)
    if outlook.start is None:
        return SensorForecast(sensor, outlook.fault or "It had no good reading at the end of the last step.", record)
    return SensorForecast(sensor, "", record, outlook)


def _urgency(row: SensorForecast) -> tuple[float, float]:
    return round(max(row.chances.values(), default=0), 2), (row.outlook.peak or 0) if row.outlook else -1
