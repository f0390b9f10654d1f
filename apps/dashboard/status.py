"""Is the mine all right, and what needs someone now? The number of queries does not grow with the site."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from django.template.defaultfilters import pluralize
from django.utils import timezone

from apps.alarms import board
from apps.alarms.models import Alarm, Entry
from apps.dashboard import survey
from apps.dashboard.chores import Chore, chores
from apps.dashboard.conditions import ALERT_DOUBTS, Condition, State
from apps.dashboard.watches import Watch, watches
from apps.feeds import health
from apps.forecasts.current import site_forecasts
from apps.forecasts.models import PredictedAlert
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from apps.sites.templatetags.mine import when

MOST_STANDING, MOST_CALLS = 30, 6
ALERT_STATES = {"alarm": State.ALARM, "warning": State.WARNING, "advisory": State.FORECAST}
OF_THE_SYSTEM = ("feed", "system")  # kinds of alert that say nothing of the air, whatever their level


@dataclass(frozen=True)
class Verdict:
    state: State
    headline: str
    detail: str


class Status:
    def __init__(self, site: Site, most_forecasts: int | None = None) -> None:
        """With `most_forecasts`, only that many of the worst sensors get theirs."""
        self.site, self.now, self.is_live = site, now_ms(), health.is_live(site)
        self._alerts = survey.open_alerts(site)
        found = survey.conditions(site, self._alerts, self.now, self.is_live)
        self.data_ends = max(filter(None, (one.sensor.last_time for one in found.values())), default=None)
        self.conditions: list[Condition] = sorted(found.values(), key=attrgetter("rank"))
        worst = [one.sensor.pk for one in self.conditions[:most_forecasts]]
        self.forecasts = site_forecasts(site, worst if most_forecasts and self.is_live else None)
        alerted = {alert.sensor_id for alert in self.forecasts.alerts}
        for forecast in self.forecasts.sensors:
            if one := found.get(forecast.sensor.pk):
                one.add_forecast(forecast)
        for pk in alerted & found.keys():
            found[pk].add_predicted_alert()
        if alerted:
            self.conditions.sort(key=attrgetter("rank"))

    @cached_property
    def counts(self) -> board.Counts:
        """From the entries themselves where those are all there are, which spares the wall two slow queries."""
        if len(self.standing) == MOST_STANDING:
            return board.counts(self.site)
        tests = ("is_open", "needs_answer", "sounds", "is_shelved")
        return board.Counts(len(self.standing), *(sum(map(attrgetter(test), self.standing)) for test in tests))

    @cached_property
    def historical_count(self) -> int:
        return Alarm.objects.current().filter(site=self.site, is_historical=True).count()

    @cached_property
    def standing(self) -> list[Entry]:
        """The most pressing of the exceedances and alerts that are open or unacknowledged."""
        return board.standing(self.site, MOST_STANDING)

    @property
    def exceedances(self) -> list[Entry]:
        return [entry for entry in self.standing if entry.is_exceedance]

    @property
    def alerts(self) -> list[Entry]:
        return [entry for entry in self.standing if not entry.is_exceedance]

    def calls(self, most: int = MOST_CALLS) -> list[Entry]:
        """Worst first, with a sensor's levels as one. Answered ones leave room for those that nobody has answered."""
        distinct: dict[object, Entry] = {}
        for entry in self.standing:
            alike = (entry.sensor_id, entry.point["rule"], entry.state) if entry.is_exceedance else entry.ref
            distinct.setdefault(alike, entry)
        entries = list(distinct.values())
        calling = [entry for entry in entries if entry.needs_answer][: most - 2]
        shown = [*calling, *(entry for entry in entries if entry not in calling)][:most]
        return [entry for entry in entries if entry in shown]

    @cached_property
    def server_faults(self) -> list[str]:
        return health.server_faults()

    @cached_property
    def watches(self) -> list[Watch]:
        return watches(self.site)

    @property
    def predicted_alerts(self) -> list[PredictedAlert]:
        return sorted(self.forecasts.alerts, key=lambda alert: (alert.level, -alert.chance))[:MOST_CALLS]

    @cached_property
    def chores(self) -> list[Chore]:
        return chores(self.site, [one.sensor for one in self.conditions], self.forecasts)

    @cached_property
    def verdict(self) -> Verdict:
        findings = sorted(((state, words) for state, words in self._findings() if words), key=lambda pair: pair[0])
        # A camera or a hand-held instrument speaks of now, though no sensor does.
        is_urgent = any(self._alerts_at(state) for state in (State.ALARM, State.WARNING))
        if self.data_ends is None and not is_urgent:
            return Verdict(State.PAST, "No readings yet", "Nothing is known about this mine's air.")
        if not self.is_live and not is_urgent:
            with timezone.override(self.site.zone):
                headline = f"Data ends at {when(self.data_ends)}"
            then = f" At the last reading: {'; '.join(words for _, words in findings)}." if findings else ""
            state = findings[0][0] if findings and findings[0][0] <= State.WARNING else State.PAST
            return Verdict(state, headline, f"No feed is connected, so nothing is known about the mine now.{then}")
        if findings:
            (state, headline), *rest = findings
            unfed = [] if self.is_live else ["no feed is connected, so nothing is known about the air now"]
            return Verdict(state, headline, "; ".join([*(words for _, words in rest), *unfed]))
        if not any(one.limits.levels for one in self.conditions):
            return Verdict(State.ATTENTION, "No sensor has limits", "So nothing here can raise an alarm.")
        return Verdict(State.NORMAL, "All right", "Every sensor is reporting, and none is at a limit.")

    def _findings(self) -> list[tuple[State, str]]:
        """Within one state, the earlier leads."""
        unanswered = self.counts.unacknowledged
        unsure = sum(row.level == "attention" for watch in self.watches if watch.page == "fire" for row in watch.rows)
        return [
            (State.ALARM, self._naming(State.ALARM, "in alarm")),
            (State.WARNING, self._naming(State.WARNING, "at warning level")),
            *((state, self._naming_alerts(state)) for state in (State.ALARM, State.WARNING, State.ATTENTION)),
            (State.ATTENTION, "The server is not fully running" if self.is_live and self.server_faults else ""),
            (State.ATTENTION, self._naming(State.ATTENTION, "cannot be relied on")),
            (State.ATTENTION, f"{unsure:,} fire zone{pluralize(unsure)} not fully watched" if unsure else ""),
            (State.ATTENTION, f"{unanswered:,} alarm{pluralize(unanswered)} to acknowledge" if unanswered else ""),
            (State.FORECAST, self._naming(State.FORECAST, "forecast to reach a limit")),
            (State.FORECAST, self._naming_alerts(State.FORECAST)),
        ]

    def _naming(self, state: State, predicate: str) -> str:
        sensors = [one.sensor for one in self.conditions if one.state == state]
        if len(sensors) > 2:
            return f"{len(sensors):,} sensors {predicate}"
        names = [str(sensor) if len(sensors) == 1 else sensor.tag for sensor in sensors]
        return f"{' and '.join(names)} {predicate}" if names else ""

    def _alerts_at(self, state: State) -> list[survey.OpenAlert]:
        """Without those about a sensor's health, which its condition tells."""
        return [
            alert
            for alert in self._alerts
            if alert.kind not in ALERT_DOUBTS
            and (State.ATTENTION if alert.kind in OF_THE_SYSTEM else ALERT_STATES[alert.level]) == state
        ]

    def _naming_alerts(self, state: State) -> str:
        alerts = sorted(self._alerts_at(state), key=lambda alert: (alert.kind != "fire", alert.title))
        return f"{alerts[0].title}{f', and {len(alerts) - 1:,} more' * (len(alerts) > 1)}" if alerts else ""
