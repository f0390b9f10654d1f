"""How one sensor stands now. Only a fresh, good reading within confirmed limits is normal."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from apps.alarms.models import AlertKind, Basis
from apps.forecasts.current import SensorForecast
from apps.sensors import store
from apps.sensors.limits import Limits
from apps.sensors.models import Sensor
from apps.sensors.readings import CLOCK_ERROR, Quality

NEAR = 0.75  # of the mildest limit
NEVER_NEAR_ZERO = ("temperature", "pressure")  # so that a share of their limit says nothing
DOUBTS: dict[int | None, str] = {
    Quality.UNCERTAIN: "Uncertain reading",
    Quality.BAD: "Faulty",
    Quality.CALIBRATION: "Calibrating",
    Quality.OVER_RANGE: "Over range",
}
# The watchdog's findings, in the same words, so that each is said once.
ALERT_DOUBTS = {
    AlertKind.SILENT.value: "Silent",
    AlertKind.FAULTY.value: "Faulty",
    AlertKind.OVER_RANGE.value: "Over range",
}
NOT_OF_THE_AIR = (Quality.BAD, Quality.CALIBRATION)
_level_at = lru_cache(maxsize=4096)(Limits.level_at)  # many sensors share their limits, and values repeat


class State(IntEnum):
    """Worst first. The names are also the stylesheet's."""

    ALARM = 0
    WARNING = 1
    ATTENTION = 2  # it cannot be relied on
    FORECAST = 3  # within its limits, but a model expects otherwise
    PAST = 4  # from an upload, so nothing is known about now
    NORMAL = 5

    @property
    def word(self) -> str:
        return self.name.lower()


LEVELS = {
    "cutoff": (State.ALARM, "Cut-off level"),
    "alarm": (State.ALARM, "Alarm"),
    "warning": (State.WARNING, "Warning"),
}


@dataclass
class Condition:
    sensor: Sensor
    limits: Limits
    state: State
    reasons: list[str]
    is_current: bool  # whether its latest value speaks of the air now
    level: str = ""
    forecast: SensorForecast | None = None

    @property
    def rank(self) -> tuple[int, bool, bool, bool, bool]:
        """By bands and not by value, so that tiles do not change places with every reading."""
        mildest = self.limits.alarm if self.limits.warning is None else self.limits.warning
        is_near = mildest and not self.limits.falling and (self.sensor.last_value or 0) >= NEAR * mildest
        is_near = is_near and self.state > State.WARNING and self.sensor.kind not in NEVER_NEAR_ZERO
        return self.state, self.level != "cutoff", not is_near, self.sensor.kind != "methane", mildest is None

    def add_doubt(self, reason: str) -> None:
        self.state = min(self.state, State.ATTENTION)
        if reason not in self.reasons:
            self.reasons.append(reason)

    def add_forecast(self, forecast: SensorForecast) -> None:
        self.forecast = None if forecast.reason or forecast.promises_relief else forecast

    def add_predicted_alert(self) -> None:
        """A model can only make a sensor stand out more."""
        if self.state > State.FORECAST:
            self.state, self.reasons = State.FORECAST, ["Predicted"]


def condition(
    sensor: Sensor, open_alarms: Collection[tuple[str, str]], now: int, is_live: bool, delay: int
) -> Condition:
    """`open_alarms` holds the level and basis of each, and no silence or fault closes one. `delay` is the feed's."""
    limits, is_of_the_air = sensor.limits, sensor.last_quality not in NOT_OF_THE_AIR
    # By the latest value too, since the register may still hold the verdict of earlier limits.
    level = _level_at(limits, sensor.last_value) if is_of_the_air and sensor.last_value is not None else ""
    if open_alarms:
        level = next((worst for worst in LEVELS if worst == level or (worst, Basis.MEASURED) in open_alarms), "")
    lapse = _lapse(sensor, now, is_live, delay)
    doubts = (lapse, DOUBTS.get(sensor.last_quality), sensor.needs, open_alarms and not level and "Read over its limit")
    reasons = [str(doubt) for doubt in doubts if doubt]
    state = State.ATTENTION if reasons else State.NORMAL if is_live else State.PAST
    if level:
        state, reasons = LEVELS[level][0], [LEVELS[level][1], *reasons]
    return Condition(sensor, limits, state, reasons, is_live and not lapse and is_of_the_air, level)


def _lapse(sensor: Sensor, now: int, is_live: bool, delay: int) -> str:
    if sensor.last_time is None:
        return "No readings"
    if sensor.last_time > now + CLOCK_ERROR:
        return "Dated in the future"
    age = now - sensor.last_time - delay
    return "Silent" if is_live and age > 0 and age > store.latest_holds_for(sensor) else ""
