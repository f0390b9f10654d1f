"""How the feeds and the server itself are doing, for whoever shows it."""

from dataclasses import dataclass

from apps.feeds.heartbeats import FEEDS, parts
from apps.feeds.models import Feed, Outage
from apps.feeds.silence import Pulse, pulses, watched_sensors
from apps.sensors.readings import now_ms
from apps.sites.models import Site

REFUSALS_COUNT_FOR = 600_000  # ms


@dataclass(frozen=True)
class FeedHealth:
    feed: Feed
    state: str  # receiving, idle, refusing, connecting or lost
    words: str
    sensors: int
    silent: int
    newest: int | None  # the time of its newest reading

    @property
    def name(self) -> str:
        return self.feed.name

    @property
    def kind(self) -> str:
        return self.feed.get_kind_display()

    @property
    def url(self) -> str:
        return self.feed.get_absolute_url()

    @property
    def is_well(self) -> bool:
        return self.state in ("receiving", "idle")


def is_live(site: Site) -> bool:
    """Whether a feed has ever delivered to it."""
    return site.sources.filter(is_live=True).exists()


def server_faults() -> list[str]:
    """A sentence for each part of the server that is not running."""
    return [part.fault for part in parts() if not part.is_alive]


def outages(start: int, end: int) -> list[Outage]:
    """The server's own downtime within the period, newest first."""
    return list(Outage.objects.filter(end_time__gt=start, start_time__lt=end))


def feeds_of(site: Site) -> list[FeedHealth]:
    fault = next((part.fault for part in parts() if part.name == FEEDS and not part.is_alive), "")
    return [
        FeedHealth(pulse.feed, *state_of(pulse, fault), len(pulse.sensors), len(pulse.silent), pulse.newest)
        for pulse in pulses(site, watched_sensors(site), now_ms())
    ]


def state_of(pulse: Pulse, process_fault: str = "") -> tuple[str, str]:
    feed = pulse.feed
    if process_fault and feed.kind in (Feed.Kind.MQTT, Feed.Kind.FOLDER):
        return "lost", process_fault
    if pulse.is_lost or (pulse.sensors and len(pulse.silent) == len(pulse.sensors)):
        is_heard = feed.heard_at is not None and pulse.now - feed.heard_at < pulse.delay
        stale = "It delivers no current reading. Check the sender's clock." if is_heard else "Nothing is arriving."
        return "lost", feed.problem or stale
    if feed.problem:
        return "connecting", feed.problem
    if is_refusing(feed, pulse.now):
        return "refusing", feed.refusals[0]["text"]
    return ("receiving", "") if pulse.sensors else ("idle", "No sensor depends on it.")


def is_refusing(feed: Feed, now: int) -> bool:
    return feed.refused_at is not None and abs(now - feed.refused_at) < REFUSALS_COUNT_FOR
