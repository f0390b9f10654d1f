"""Each methane sensor's threshold: the maximum of its normal curves (equation 1), or an engineer's own."""

import numpy as np
from django.db.models import Max, QuerySet

from apps.anomalies.models import Origin, Threshold
from apps.anomalies.sets import SCAN_JOB, wake
from apps.sensors import store
from apps.sensors.kinds import convert
from apps.sensors.models import Sensor
from apps.sites.models import Site
from apps.training.runs import Person, name_of
from minesafety.epoch import DAY
from minesafety.refusal import Refusal

HISTORY_DAYS, FEWEST_DAYS = 120, 7
ORDINARY_SHARE = 0.97  # of the days without an alarm; the rest may hold the very events that are sought
WITHOUT_LIMITS = (0.6, 1.0)  # % CH4: the paper's threshold, and the usual statutory alarm


def watched_sensors(site: Site) -> QuerySet[Sensor]:
    return site.sensors.filter(kind="methane").select_related("threshold", "site")


def bounds(sensor: Sensor) -> tuple[float, float]:
    """A learnt threshold lies between the warning and alarm limits, so that every alarm has an episode."""
    limits = [] if sensor.falling else list(sensor.limits.levels.values())
    limits = limits or [convert(limit, "methane", "%", sensor.unit) for limit in WITHOUT_LIMITS]
    return min(limits), max(limits)


def settings_of(sensor: Sensor) -> Threshold:
    return getattr(sensor, "threshold", None) or Threshold(sensor=sensor)


def threshold_of(sensor: Sensor) -> float:
    row, (low, high) = settings_of(sensor), bounds(sensor)
    return min(row.own if row.own is not None else max(row.normal_maximum or low, low), high)


def set_threshold(sensor: Sensor, value: float | None, person: Person) -> None:
    """None goes back to the maximum of normal curves. The site's history is then searched again."""
    highest = bounds(sensor)[1]
    if value is not None and not 0 < value <= highest:
        raise Refusal(
            f"{sensor.tag}: a threshold must be above 0 and at most the alarm limit, {highest:g} {sensor.unit}, "
            "or some alarms would have no episode."
        )
    sensor.threshold = Threshold.objects.update_or_create(
        sensor=sensor, defaults={"own": value, "set_by": name_of(person)}
    )[0]
    wake(SCAN_JOB)


def learn_normal_maximum(sensor: Sensor, afresh: bool) -> None:
    """Once a day. Normal curves are the ordinary days, and the episodes that engineers have labelled normal."""
    until = settings_of(sensor).learnt_until
    if sensor.last_time is None or (not afresh and until is not None and abs(sensor.last_time - until) < DAY):
        return
    readings = store.summarise(sensor, sensor.last_time - HISTORY_DAYS * DAY, sensor.last_time + 1).readings
    readings = readings[readings.measured & ~np.isnan(readings.values)]
    days = np.unique(readings.times // DAY, return_index=True)[1]
    peaks = np.maximum.reduceat(readings.values, days) if len(days) else np.zeros(0)
    peaks = peaks[peaks < bounds(sensor)[1]]
    maxima = [float(np.quantile(peaks, ORDINARY_SHARE, method="lower"))] if len(peaks) >= FEWEST_DAYS else []
    normal = sensor.episodes.filter(label="normal", is_withdrawn=False).exclude(origin=Origin.STUCK)
    maxima += filter(None, normal.aggregate(Max("peak")).values())
    learnt = {"normal_maximum": max(maxima, default=None), "learnt_until": sensor.last_time}
    sensor.threshold = Threshold.objects.update_or_create(sensor=sensor, defaults=learnt)[0]
