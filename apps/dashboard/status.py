"""Is the mine all right, and what needs someone now? The number of queries does not grow with the site."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Case, F, Q, When
from django.template.defaultfilters import pluralize
from django.utils import timezone

from apps.alarms.models import Alarm, Alarms, Basis
from apps.anomalies.models import Origin
from apps.anomalies.sets import episodes_of
from apps.dashboard.chores import Chore, chores
from apps.dashboard.conditions import Condition, State, condition
from apps.forecasts.current import site_forecasts
from apps.forecasts.models import PredictedAlert
from apps.sensors.models import Chunk
from apps.sensors.readings import to_ms
from apps.sites.models import Site
from apps.sites.templatetags.mine import when

MOST_ALARMS = 6
SEARCH_DELAY = 600_000  # ms by which the search for episodes may trail the readings


@dataclass(frozen=True)
class Verdict:
    state: State
    headline: str
    detail: str


class Status:
    def __init__(self, site: Site) -> None:
        self.site, self.now = site, to_ms(timezone.now())
        self.is_live = Chunk.objects.filter(source__site=site, source__is_live=True).exists()
        sensors = list(site.sensors.all())
        self.data_ends = max((sensor.last_time for sensor in sensors if sensor.last_time is not None), default=None)
        standing = defaultdict(set)
        for sensor_id, level, basis in self._open.order_by().values_list("sensor", "level", "basis"):
            standing[sensor_id].add((level, basis))
        found = {sensor.pk: condition(sensor, standing[sensor.pk], self.now, self.is_live) for sensor in sensors}
        for sensor_id in _stuck(site) & found.keys() if self.is_live else ():
            found[sensor_id].add_doubt("May be stuck")
        self.forecasts = site_forecasts(site)
        alerted = {alert.sensor_id for alert in self.forecasts.alerts}
        for forecast in self.forecasts.sensors:
            if one := found.get(forecast.sensor.pk):
                one.add_forecast(forecast, one.sensor.pk in alerted)
        self.conditions: list[Condition] = sorted(found.values(), key=lambda one: one.rank)

    @property
    def _register(self) -> Alarms:
        return Alarm.objects.current().filter(site=self.site)

    @property
    def _open(self) -> Alarms:
        return Alarm.objects.current().open().filter(sensor__site=self.site)

    @cached_property
    def open_count(self) -> int:
        return self._open.count()

    @cached_property
    def unacknowledged_count(self) -> int:
        """Raised live. Alarms found in uploads call for nobody."""
        return self._register.filter(is_historical=False, acknowledged_at=None).count()

    @cached_property
    def historical_count(self) -> int:
        return self._register.filter(is_historical=True).count()

    @cached_property
    def alarms(self) -> list[Alarm]:
        """The most pressing of those that are open or unacknowledged."""
        if not self.open_count and not self.unacknowledged_count:
            return []
        pressing = self._register.filter(Q(cleared_time=None) | Q(is_historical=False, acknowledged_at=None))
        firsts = [Case(When(test, then=0), default=1) for test in (Q(cleared_time=None), Q(basis=Basis.MEASURED))]
        ordered = pressing.order_by(*firsts, "level", "-start_time")
        return list(ordered.select_related("sensor", "acknowledged_by")[:MOST_ALARMS])

    @property
    def predicted_alerts(self) -> list[PredictedAlert]:
        return sorted(self.forecasts.alerts, key=lambda alert: (alert.level, -alert.chance))[:MOST_ALARMS]

    @cached_property
    def chores(self) -> list[Chore]:
        return chores(self.site, [one.sensor for one in self.conditions], self.forecasts)

    @cached_property
    def verdict(self) -> Verdict:
        findings = [(state, words) for state, words in self._findings() if words]
        if self.data_ends is None:
            return Verdict(State.PAST, "No readings yet", "Nothing is known about this mine.")
        if not self.is_live:
            with timezone.override(self.site.zone):
                headline = f"Data ends at {when(self.data_ends)}"
            then = f" At the last reading: {'; '.join(words for _, words in findings)}." if findings else ""
            state = findings[0][0] if findings and findings[0][0] <= State.WARNING else State.PAST
            return Verdict(state, headline, f"No feed is connected, so nothing is known about the mine now.{then}")
        if findings:
            (state, headline), *rest = findings
            return Verdict(state, headline, "; ".join(words for _, words in rest))
        if not any(one.sensor.limits.levels for one in self.conditions):
            return Verdict(State.ATTENTION, "No sensor has limits", "So nothing here can raise an alarm.")
        return Verdict(State.NORMAL, "All right", "Every sensor is reporting, and none is at a limit.")

    def _findings(self) -> list[tuple[State, str]]:
        unanswered = self.unacknowledged_count
        return [
            (State.ALARM, self._naming(State.ALARM, "in alarm")),
            (State.WARNING, self._naming(State.WARNING, "at warning level")),
            (State.ATTENTION, self._naming(State.ATTENTION, "cannot be relied on")),
            (State.ATTENTION, f"{unanswered:,} alarm{pluralize(unanswered)} to acknowledge" if unanswered else ""),
            (State.FORECAST, self._naming(State.FORECAST, "forecast to reach a limit")),
        ]

    def _naming(self, state: State, predicate: str) -> str:
        sensors = [one.sensor for one in self.conditions if one.state == state]
        if len(sensors) > 2:
            return f"{len(sensors):,} sensors {predicate}"
        names = [str(sensor) if len(sensors) == 1 else sensor.tag for sensor in sensors]
        return f"{' and '.join(names)} {predicate}" if names else ""


def _stuck(site: Site) -> set[int]:
    """The sensors that are flat while their neighbours move, unless an engineer has found another cause."""
    episodes = episodes_of(site).filter(origin=Origin.STUCK, label__in=["", "stuck_sensor"])
    return set(episodes.filter(end_time__gte=F("sensor__last_time") - SEARCH_DELAY).values_list("sensor", flat=True))
