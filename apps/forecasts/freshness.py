"""From which moment each sensor can be forecast, or why it cannot."""

from collections.abc import Sequence

from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.readings import CLOCK_ERROR, Quality, now_ms
from apps.sites.models import Site
from apps.training.models import ModelVersion
from minesafety.epoch import MINUTE

GRACE = 2 * MINUTE  # a feed may send its readings in batches
FLAGGED = {
    Quality.BAD: "Its newest reading is flagged as bad.",
    Quality.CALIBRATION: "It is being calibrated.",
    Quality.OVER_RANGE: "It is over range, so the gas is higher than it can read.",
}


class Moment:
    """A site's present: the clock's if it has a feed, or else the end of what was uploaded."""

    def __init__(self, site: Site, version: ModelVersion, sensors: Sequence[Sensor]) -> None:
        self.trained = version.details.get("sensors", {})
        self.step, self.phase = version.details.get("step_ms", MINUTE), version.details.get("phase_ms", 0)
        self.is_live = site.sources.filter(is_live=True).exists()
        self.newest = max((sensor.last_time or 0 for sensor in sensors), default=0)
        self.time = now_ms() if self.is_live else self.newest

    def origin(self, sensor: Sensor) -> int:
        """The end of the newest step in which the sensor has no more readings to come."""
        last = sensor.last_time or 0
        quiet = sensor.hold_seconds * 1000 if sensor.hold_seconds else (sensor.last_step or 1) - 1
        complete = min(last + quiet, max(last, self.time))
        return complete - (complete - self.phase) % self.step

    def obstacle(self, sensor: Sensor) -> str:
        if sensor.last_time is None:
            return "It has no readings."
        if sensor.tag not in self.trained:
            return "The model was not trained on it. Train again once it has readings."
        if self.time - sensor.last_time > max(GRACE, store.latest_holds_for(sensor)):
            return "Its readings are stale." if self.is_live else "Its readings end before the site's do."
        if sensor.last_time - self.time > CLOCK_ERROR:
            return "Its newest reading is dated in the future."
        if sensor.last_quality in FLAGGED:
            return FLAGGED[Quality(sensor.last_quality or 0)]
        return "Its newest reading has no value." if sensor.last_value is None else ""


def methane_sensors(site: Site, ids: Sequence[int] | None = None) -> list[Sensor]:
    chosen = site.sensors.all() if ids is None else site.sensors.filter(pk__in=ids)
    return list(chosen.filter(kind="methane").select_related("outlook"))
