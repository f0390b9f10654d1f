"""Telling a lost feed from silent sensors."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from apps.alarms.ingest import BUILT_IN
from apps.feeds.models import Feed
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.readings import CLOCK_ERROR
from apps.sites.models import Site

RECONNECTING = 20_000  # ms for which a broken connection is no alarm yet


@dataclass
class Pulse:
    """One feed's sensors at one moment. It goes by the readings' own times, so stale ones do not pass for news."""

    feed: Feed
    sensors: list[Sensor]
    now: int

    @property
    def delay(self) -> int:
        return self.feed.delay_seconds * 1000

    @cached_property
    def newest(self) -> int | None:
        return max(map(self._heard, self.sensors), default=0) or None

    @cached_property
    def silent(self) -> list[Sensor]:
        return self.overdue_by(self.delay)

    @cached_property
    def silent_alone(self) -> list[Sensor]:
        """Those that the feed has gone on without. The others wait to see whether it is the feed that has stopped."""
        if len(self.sensors) == 1:
            return self.silent
        return [sensor for sensor in self.silent if not self._is_among_the_last(sensor)]

    @property
    def is_broken(self) -> bool:
        return self.feed.problem_since is not None and abs(self.now - self.feed.problem_since) > RECONNECTING

    @cached_property
    def is_lost(self) -> bool:
        """Even its newest reading is too old for the quickest of the sensors that were then reporting."""
        if self.is_broken or len(self.sensors) < 2:
            return self.is_broken
        quickest = min(_holds(sensor) for sensor in self.sensors if self._is_among_the_last(sensor))
        return self.now - (self.newest or 0) > quickest + self.delay

    def overdue_by(self, time: int) -> list[Sensor]:
        return [sensor for sensor in self.sensors if self.now - self._heard(sensor) > _holds(sensor) + time]

    def _is_among_the_last(self, sensor: Sensor) -> bool:
        return (self.newest or 0) - self._heard(sensor) <= _holds(sensor)

    def _heard(self, sensor: Sensor) -> int:
        """A reading dated in the future, as after the server's clock is set back, says nothing of now."""
        return sensor.last_time if sensor.last_time and sensor.last_time <= self.now + 2 * CLOCK_ERROR else 0


def watched_sensors(site: Site) -> list[Sensor]:
    return [sensor for sensor in site.sensors.exclude(fed_by=None) if not sensor.is_retired]


def pulses(site: Site, sensors: Iterable[Sensor], now: int) -> list[Pulse]:
    feeds, by_feed = {feed.pk: feed for feed in site.feeds.all()}, defaultdict(list)
    for sensor in sensors:
        by_feed[sensor.fed_by].append(sensor)
    if BUILT_IN in by_feed:
        name = "Replay" if site.is_replay else "Simulator" if site.is_simulated else "Built-in"
        feeds[BUILT_IN] = Feed(pk=BUILT_IN, site=site, name=name)
    return [Pulse(feed, by_feed[pk], now) for pk, feed in feeds.items()]


def _holds(sensor: Sensor) -> int:
    return store.latest_holds_for(sensor)
