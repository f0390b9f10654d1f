"""How heavy the alarm load is, by the measures of ISA-18.2. Times are milliseconds since 1970."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Case, Count, F, Max, Min, Q, When

from apps.alarms.models import RANKS, Alarm, Alert, Basis
from apps.alarms.models.plans import LEVELS
from apps.sensors import charts
from apps.sensors.readings import now_ms
from apps.sensors.selection import period
from apps.sites.models import Site
from minesafety.bulk import Milliseconds, as_columns
from minesafety.epoch import DAY, MINUTE

INTERVAL = 10 * MINUTE
USUAL_PERIOD = 30 * DAY
FLOOD_ABOVE, FLOOD_ENDS_BELOW = 10, 5  # alarms in an interval
CHATTER = 3  # in a minute
MOST_BARS = 360
WAIT = Milliseconds("acknowledged_at") - F("start_time")
# Late ones are left out, as nobody could have answered them before they arrived.
LIVE_WAIT = Case(When(is_historical=False, is_late=False, then=WAIT))


@dataclass(frozen=True)
class Flood:
    start: int
    end: int
    alarms: int


@dataclass(frozen=True)
class Offender:
    """One level of one sensor, or one alert."""

    name: str
    level: str
    tag: str  # blank for an alert
    count: int
    share: float
    most_in_a_minute: int

    @property
    def level_label(self) -> str:
        return LEVELS[self.level]


class Point(NamedTuple):
    source: int | str  # a sensor's id, or an alert's key
    level: str
    alarms: int
    most_in_a_minute: int


def recent(times: np.ndarray, span: int) -> np.ndarray:
    """For each of the sorted times: how many lie in the span that ends with it."""
    return np.arange(1, len(times) + 1) - np.searchsorted(times, times - span, side="right")


def find_floods(times: np.ndarray) -> list[Flood]:
    """Over any ten minutes, as fixed intervals would miss a flood that straddles two. Takes sorted times."""
    # After each alarm, the moment at which the last ten minutes will hold too few, unless another comes first.
    fades = np.roll(times, FLOOD_ENDS_BELOW - 1) + INTERVAL
    endings = np.flatnonzero(np.append(times[1:] >= fades[:-1], True))
    crowded = np.flatnonzero(recent(times, INTERVAL) > FLOOD_ABOVE)
    lasts, onsets = np.unique(endings[endings.searchsorted(crowded)], return_index=True)
    firsts = np.maximum(crowded[onsets] - FLOOD_ABOVE, np.append(0, lasts + 1)[:-1])
    return list(map(Flood, times[firsts].tolist(), fades[lasts].tolist(), (lasts - firsts + 1).tolist()))


def most_in_a_minute(owners: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each owner, numbered from 0, given the owner and time of every alarm."""
    order = np.lexsort((times, owners))
    is_first = np.diff(owners[order], prepend=-1) > 0
    # All on one line of time, on which each owner begins a minute after the one before has ended.
    line = np.where(is_first, MINUTE, np.diff(times[order], prepend=0)).cumsum()
    return np.maximum.reduceat(recent(line, MINUTE), np.flatnonzero(is_first))


class Statistics:
    """Of the exceedances and alerts that began in a period. Those during calibration call for nobody, and do not count.

    The period is cut to the time for which the site has data, so that empty months do not thin the rate.
    """

    def __init__(self, site: Site, options: Mapping[str, Any]) -> None:
        self.site, (first, last) = site, _span(site)
        self.end = min(period(site, options, end=last)[1], last)
        self.start = min(max(period(site, options, start=self.end - USUAL_PERIOD)[0], first), self.end)
        begun = {"site": site, "start_time__gte": self.start, "start_time__lt": self.end}
        exceedances = Alarm.objects.current().filter(**begun).exclude(basis=Basis.CALIBRATION)
        self._alerts = Alert.objects.filter(**begun).order_by()
        *measured, historical = as_columns(exceedances, "sensor", "level", "start_time", LIVE_WAIT, "is_historical")
        both = zip(measured, as_columns(self._alerts, "key", "level", "start_time", WAIT), strict=True)
        self._sources, self._levels, starts, self._waits = (first + second for first, second in both)
        self._starts = np.array(starts, np.int64)
        self._times = np.sort(self._starts)
        self.historical = sum(historical)
        self._counts = recent(self._times, INTERVAL)
        self.count = len(self._times)
        self.seconds = (self.end - self.start) / 1000
        self.days = (self.end - self.start) / DAY
        self.per_ten_minutes = self.count / max((self.end - self.start) / INTERVAL, 1)
        self.most_in_ten_minutes = int(self._counts.max(initial=0))
        self.floods = find_floods(self._times)

    @cached_property
    def flood_share(self) -> float:
        flooded = sum(min(flood.end, self.end) - max(flood.start, self.start) for flood in self.floods)
        return flooded / max(self.end - self.start, 1)

    @cached_property
    def stale(self) -> int:
        """Open now, and for over a day."""
        # As part of the filter, the time would lead the database through all the old ones instead of the open ones.
        old = Count("pk", filter=Q(start_time__lt=now_ms() - DAY))
        both = self.site.alarms.current().filter(is_historical=False), self.site.alerts
        return sum(rows.filter(cleared_time=None).aggregate(old=old)["old"] for rows in both)

    @cached_property
    def median_seconds_to_acknowledge(self) -> float | None:
        waits = [wait for wait in self._waits if wait is not None]
        return max(float(np.median(waits)) / 1000, 0) if waits else None

    @property
    def levels(self) -> list[dict[str, Any]]:
        counts: Counter[str] = Counter()
        for point in self._points:
            counts[point.level] += point.alarms
        return [
            {"level": level, "label": LEVELS[level], "count": counts[level], "share": counts[level] / self.count}
            for level in RANKS
            if counts[level]
        ]

    @cached_property
    def top_ten(self) -> list[Offender]:
        return self._offenders(sorted(self._points, key=lambda point: -point.alarms)[:10])

    @property
    def top_ten_share(self) -> float:
        return sum(offender.count for offender in self.top_ten) / max(self.count, 1)

    @cached_property
    def chattering(self) -> list[Offender]:
        found = self._offenders([point for point in self._points if point.most_in_a_minute >= CHATTER])
        return sorted(found, key=lambda offender: -offender.most_in_a_minute)

    @cached_property
    def _points(self) -> list[Point]:
        numbers: dict[tuple[int | str, str], int] = defaultdict(count().__next__)  # in order of first appearance
        owners = np.fromiter(map(numbers.__getitem__, zip(self._sources, self._levels, strict=True)), np.int64)
        each = zip(numbers, np.bincount(owners).tolist(), most_in_a_minute(owners, self._starts).tolist(), strict=True)
        return [Point(*pair, alarms, most) for pair, alarms, most in each]

    def _offenders(self, points: list[Point]) -> list[Offender]:
        sensors = self.site.sensors.in_bulk([source for source, *_ in points if isinstance(source, int)])
        alerts = self._alerts.filter(key__in=[source for source, *_ in points if isinstance(source, str)])
        newest = alerts.values("key").annotate(last=Max("pk")).values("last")
        names = dict(Alert.objects.filter(pk__in=newest).values_list("key", "title"))
        found = []
        for source, level, alarms, most in points:
            name, tag = (names[source], "") if isinstance(source, str) else (str(sensors[source]), sensors[source].tag)
            found.append(Offender(name, level, tag, alarms, alarms / self.count, most))
        return found

    def figure(self) -> charts.Figure:
        """A bar is the busiest ten minutes of its stretch, so that no flood is averaged away."""
        width = max(-(-(self.end - self.start) // INTERVAL // MOST_BARS), 1)
        stretches, which = np.unique(self._times // INTERVAL // width, return_inverse=True)
        heights = np.zeros(len(stretches), int)
        np.maximum.at(heights, which, self._counts)
        bars = {
            **{"type": "bar", "y": heights.tolist(), "width": width * INTERVAL, "offset": 0},
            "x": charts.times(stretches * width * INTERVAL, self.site.zone),
            "marker": {"color": ["var(--alarm)" if height > FLOOD_ABOVE else "var(--line)" for height in heights]},
            "hovertemplate": "%{x|%Y-%m-%d %H:%M} · <b>%{y}</b><extra></extra>",
        }
        flood_line = {
            **{"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": FLOOD_ABOVE, "y1": FLOOD_ABOVE},
            "line": {"color": "var(--alarm)", "width": 1.2, "dash": "dash"},
            "beside": [{"text": "flood"}],
        }
        end = self.end + width * INTERVAL  # so that the newest bar is drawn whole
        layout = {
            "height": 240,
            "xaxis": {"type": "date", "range": charts.times([self.start, end], self.site.zone)},
            "yaxis": {"range": [0, max(self.most_in_ten_minutes, FLOOD_ABOVE) * 1.15], "fixedrange": True},
            "shapes": [flood_line],
        }
        return {"data": [bars], "layout": layout}


def _span(site: Site) -> tuple[int, int]:
    """From the first reading or alert to the last, or to now where there is a feed."""
    now = now_ms()
    readings = site.sensors.aggregate(first=Min("first_time"), last=Max("last_time"))
    live = Count("pk", filter=Q(notifies=True))  # the others were found in uploads
    alerts = site.alerts.aggregate(first=Min("start_time"), last=Max("start_time"), live=live)
    is_live = alerts.pop("live") or site.sources.filter(is_live=True).exists()
    oldest_alarm = site.alarms.aggregate(first=Min("start_time"))["first"]  # retention may have taken its readings
    times = [time for time in (*readings.values(), *alerts.values(), oldest_alarm) if time is not None] or [now]
    return min(times), (max(now, *times) if is_live else max(times)) + 1
