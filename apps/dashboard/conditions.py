"""How one sensor stands now. Only a fresh, good reading within confirmed limits is normal."""

from dataclasses import dataclass
from enum import IntEnum

from apps.alarms.models import Basis
from apps.forecasts.current import SensorForecast
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.readings import Quality

FEED_DELAY = 60_000  # ms that a reading may spend on its way here
CLOCK_ERROR = 300_000  # ms: a reading dated further ahead hides the real latest one
DOUBTS = {
    Quality.UNCERTAIN: "Uncertain reading",
    Quality.BAD: "Faulty",
    Quality.CALIBRATION: "Calibrating",
    Quality.OVER_RANGE: "Over range",
}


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


@dataclass
class Condition:
    sensor: Sensor
    state: State
    reasons: list[str]
    is_current: bool  # whether its latest value speaks of the air now
    forecast: SensorForecast | None = None

    @property
    def rank(self) -> tuple[int, bool, bool]:
        return self.state, self.sensor.kind != "methane", not self.sensor.limits.levels

    def add_doubt(self, reason: str) -> None:
        self.state = min(self.state, State.ATTENTION)
        self.reasons.append(reason)

    def add_forecast(self, forecast: SensorForecast, is_alerted: bool) -> None:
        """A model can only make a sensor stand out more."""
        self.forecast = None if forecast.reason else forecast
        if is_alerted and self.state > State.FORECAST:
            self.state, self.reasons = State.FORECAST, ["Predicted"]


def condition(sensor: Sensor, open_alarms: set[tuple[str, str]], now: int, is_live: bool) -> Condition:
    """`open_alarms` holds the level and basis of each. No silence or fault closes one."""
    levels = {level for level, basis in open_alarms if basis == Basis.MEASURED} | _levels_reached(sensor)
    lapse = _lapse(sensor, now, is_live)
    doubts = [lapse, DOUBTS.get(Quality(sensor.last_quality or 0), ""), sensor.needs]
    if open_alarms and not levels:
        doubts.append("Read over its limit")
    reasons = [doubt for doubt in doubts if doubt]
    if levels:
        state = min(State[level.upper()] for level in levels)
        reasons.insert(0, state.word.capitalize())
    else:
        state = State.ATTENTION if reasons else State.NORMAL if is_live else State.PAST
    is_current = is_live and not lapse and sensor.last_quality not in (Quality.BAD, Quality.CALIBRATION)
    return Condition(sensor, state, reasons, is_current)


def _levels_reached(sensor: Sensor) -> set[str]:
    """By the latest value, since the register may still hold the verdict of earlier limits."""
    value, limits = sensor.last_value, sensor.limits
    if value is None or sensor.last_quality in (Quality.BAD, Quality.CALIBRATION):
        return set()
    return {level for level, limit in limits.levels.items() if limits.sign * value >= limits.sign * limit}


def _lapse(sensor: Sensor, now: int, is_live: bool) -> str:
    if sensor.last_time is None:
        return "No readings"
    if sensor.last_time > now + CLOCK_ERROR:
        return "Dated in the future"
    if is_live and now - sensor.last_time > store.holds_for(sensor, sensor.last_step) + FEED_DELAY:
        return "Silent"
    return ""
