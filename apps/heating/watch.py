"""Raising and clearing a point's alerts.

Its samples and its sensors have alerts of their own, so that neither can end the other's. What is not valid
ends none. The alerts already raised are the only memory, so a check may be repeated or missed without harm.
"""

import logging
from dataclasses import dataclass

import numpy as np
from django.db.models import Min, Q, QuerySet

from apps.alarms.alerts import clear_alert, raise_alert
from apps.alarms.models import Alert
from apps.heating import series
from apps.heating.coward import FUELS, Zone
from apps.heating.gases import Gases
from apps.heating.indices import INDICES, Trend, explosibility, trends
from apps.heating.models import SENSOR_KINDS, SamplingPoint
from apps.sensors.readings import now_ms
from apps.sites.templatetags.mine import amount
from minesafety.epoch import DAY, MINUTE

logger = logging.getLogger(__name__)
LEVELS = ("", "warning", "alarm")
ZONE = "explosibility"
RECENT, LOOK_BACK_EVERY = 30 * MINUTE, 10 * MINUTE
NEWS_FOR = {series.SENSORS: DAY, series.SAMPLES: 7 * DAY}  # a laboratory takes days
SETTLES_IN = {series.SENSORS: 10 * MINUTE, series.SAMPLES: 1}  # so that a noisy ratio at its limit is one alert
SAMPLES_CONSIDERED = 200
TRACE = 0.1  # %: with less of a fuel, a later sample need not measure it to end an alert


@dataclass(frozen=True)
class Signal:
    """One index from one source."""

    point: SamplingPoint
    source: str
    name: str
    gases: Gases
    trend: Trend

    @property
    def key(self) -> str:
        return f"{_prefix(self.point)}{self.source}:{self.name}"

    @property
    def is_watched(self) -> bool:
        is_fed = self.source == series.SAMPLES or bool(self.point.sensors)
        return is_fed and not self.point.is_retired and (self.name == ZONE or bool(self.point.levels(self.name)))


def ranks(point: SamplingPoint, name: str, trend: Trend) -> np.ndarray:
    """Each row's place in LEVELS."""
    if name == ZONE:
        return np.select(
            [trend.at_least == Zone.EXPLOSIVE, (trend.at_least == Zone.RICH) & (not point.is_sealed)], [2, 1]
        )
    found = np.zeros(len(trend.at_least), int)
    for level, limit in point.levels(name).items():
        found[trend.at_least >= limit] = LEVELS.index(level)
    return found


def alerts_of(point: SamplingPoint) -> QuerySet[Alert]:
    return Alert.objects.filter(site=point.site_id, kind="heating", key__startswith=_prefix(point))


def watch_all() -> bool:
    """One of `settings.WATCHDOG_LOOPS`."""
    now, went_well = now_ms(), True
    for point in SamplingPoint.objects.filter(is_retired=False).select_related("site", *SENSOR_KINDS):
        try:
            if abs(now - point.looked_back_at) >= LOOK_BACK_EVERY:
                check(point)
            elif (series.newest_reading(point) or 0) > now - RECENT:
                _check(point, series.SENSORS, series.from_sensors(point, now - RECENT, now + MINUTE), now)
        except Exception:  # one point's trouble must not leave the others unwatched
            logger.exception("The sampling point %s could not be checked", point.pk)
            went_well = False
    return went_well


def check(point: SamplingPoint) -> None:
    """Its samples, and its sensors' last day, where readings may have come late."""
    now = now_ms()
    newest = min(series.newest_reading(point) or now, now + MINUTE)
    _check(point, series.SENSORS, series.from_sensors(point, newest - DAY, newest + 1), now)
    check_samples(point)
    SamplingPoint.objects.filter(pk=point.pk).update(looked_back_at=now)


def check_samples(point: SamplingPoint) -> None:
    now, samples = now_ms(), series.standing_samples(point)
    opened = alerts_of(point).filter(cleared_time=None).aggregate(time=Min("start_time"))["time"]
    since = min(
        [now - NEWS_FOR[series.SAMPLES], opened or now, *samples.values_list("time", flat=True)[:SAMPLES_CONSIDERED]]
    )
    _check(point, series.SAMPLES, series.from_samples(point, samples.filter(time__gte=since)), now)


def _check(point: SamplingPoint, source: str, gases: Gases, now: int) -> None:
    alerts = list(alerts_of(point).filter(Q(cleared_time=None) | Q(cleared_time__gte=now - NEWS_FOR[source])))
    for name, trend in (trends(gases, point.conditions) | {ZONE: explosibility(gases)}).items():
        signal = Signal(point, source, name, gases, trend)
        earlier = [alert for alert in alerts if alert.key == signal.key]
        is_open = any(alert.cleared_time is None for alert in earlier)
        if signal.is_watched:
            _follow(signal, earlier, is_open, now)
        elif is_open:
            clear_alert(point.site, signal.key, now)


def _follow(signal: Signal, earlier: list[Alert], is_open: bool, now: int) -> None:
    times, rank = signal.gases.times, ranks(signal.point, signal.name, signal.trend)
    over, is_news = np.flatnonzero(rank), times >= now - NEWS_FOR[signal.source]
    ended = _end(signal, over, now)
    untold = (rank > 0) & is_news
    for alert in earlier:
        during = (times >= alert.start_time) & (times <= (alert.cleared_time or np.inf))
        untold &= ~(during & (rank <= LEVELS.index(alert.level)))
    if ended is None and len(over):
        untold[over[-1]] = True  # however old, it is the last that is known
    if len(rows := np.flatnonzero(untold)):
        _raise(signal, rows, int(rank[rows].max()), bool(is_news[rows[-1]]))
    if ended is not None and (is_open or len(rows)):
        clear_alert(signal.point.site, signal.key, ended)


def _end(signal: Signal, over: np.ndarray, now: int) -> int | None:
    """When it was first shown to be under its limits for good, if it has been."""
    times, is_valid = signal.gases.times, signal.trend.reasons == 0
    if signal.source == series.SAMPLES and not len(over):
        return now  # the sample was withdrawn, or the limit raised
    for fuel in _fuels_that_count(signal, over):
        is_valid = is_valid & ~signal.gases.lacks(fuel)
    valid = times[is_valid]
    if not len(valid):
        return None
    later = valid[valid >= (times[over[-1]] if len(over) else valid[0]) + SETTLES_IN[signal.source]]
    return int(later[0]) if len(later) else None


def _fuels_that_count(signal: Signal, over: np.ndarray) -> list[str]:
    """An unmeasured fuel is taken as none, which must not make an explosive mixture look safe."""
    if signal.name not in (ZONE, "fuel"):
        return []
    if signal.source == series.SENSORS:
        return [fuel for fuel in FUELS if fuel in signal.point.sensors]
    return [fuel for fuel in FUELS if signal.gases.percent(fuel)[over[-1]] >= TRACE]


def _raise(signal: Signal, rows: np.ndarray, rank: int, notify: bool) -> None:
    point, worst, level = signal.point, signal.trend.at_least[rows].max(), LEVELS[rank]
    if signal.name == ZONE:
        title, detail = f"{Zone(int(worst)).label} mixture at {point}", Zone(int(worst)).meaning
    else:
        index = INDICES[signal.name]
        title = f"{index.label} is high at {point}"
        limit = point.levels(signal.name)[level]
        detail = f"It reached {amount(worst, index.unit)}, against the {level} limit of {limit:g}."
    detail += f" From its {signal.source}."
    time, url = int(signal.gases.times[rows[0]]), point.get_absolute_url()
    raise_alert(
        point.site, signal.key, title, kind="heating", level=level, time=time, url=url, detail=detail, notify=notify
    )


def _prefix(point: SamplingPoint) -> str:
    return f"heating:{point.pk}:"
