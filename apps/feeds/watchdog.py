"""Silence stores nothing, so this looks for it every five seconds. It runs in no lane, and waits for no job."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from django.conf import settings
from django.db import Error, connection
from django.db.models import Max, Q, QuerySet
from django.urls import reverse
from django.utils.module_loading import import_string

from apps.alarms.alerts import clear_alert, open_keys, raise_alert
from apps.feeds import failures
from apps.feeds.health import is_refusing, state_of
from apps.feeds.heartbeats import DEAD_AFTER, WATCHDOG, beat, parts
from apps.feeds.interruptions import last_return, note_interruption
from apps.feeds.silence import Pulse, pulses, watched_sensors
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from minesafety.epoch import DAY
from minesafety.unavailable import why_unavailable

logger = logging.getLogger(__name__)
RESTARTING = 60_000  # ms in which a part that has died is expected back
MOST_LOOKS_AT_A_LOOP = 24  # two minutes. Counted in looks, which neither downtime nor a change of the clock adds to.


class Watchdog:
    def __init__(self) -> None:
        self._started_at: int | None = None
        self._interrupted_at = 0
        self._failed: set[str] = set()
        self._looks = 0
        self._went_well: dict[str, int] = {}  # by loop: the number of looks when it last did

    def loop(self, path: str) -> Callable[[], None]:
        """One of `settings.WATCHDOG_LOOPS`, for a thread to repeat. If it hangs or keeps failing, `look` says so."""
        function, name = import_string(path), path.split(".")[1]  # its app's
        self._went_well[name] = self._looks

        def turn() -> None:
            if function():
                self._went_well[name] = self._looks

        return turn

    def look(self, now: int) -> None:
        """One round. A check that fails stops no other, and becomes an alert itself."""
        if note_interruption(live_sites(), now, is_first_look=self._started_at is None):
            self._started_at = self._interrupted_at = now
        self._started_at, back_at = self._started_at or now, max(self._interrupted_at, last_return(now))
        self._looks += 1
        failed = {name for name, then in self._went_well.items() if self._looks - then > MOST_LOOKS_AT_A_LOOP}
        for site in live_sites():
            with _noting(failed, "sensors and feeds"):
                check_site(site, back_at, now)
        for path in settings.WATCHDOG_CHECKS:
            with _noting(failed, path):
                import_string(path)()
        faults = {f"check:{name}": f"The watchdog's check of {name} keeps failing." for name in failed & self._failed}
        self._failed = failed
        self._check_server(faults, now)
        beat(WATCHDOG, max(now, now_ms()))

    def _check_server(self, faults: dict[str, str], now: int) -> None:
        is_settled = now - (self._started_at or now) > RESTARTING
        dead = [part for part in parts() if not part.is_alive and part.name != WATCHDOG]
        lasting = {f"part:{part.name}" for part in dead} | faults.keys()
        if is_settled:
            late = [part for part in dead if abs(now - (part.seen_at or 0)) > DEAD_AFTER + RESTARTING]
            faults |= {f"part:{part.name}": part.fault for part in late}
        for site in live_sites().filter(is_replay=False):
            url, keys = reverse("feeds", args=[site.slug]), open_keys(site, "system")
            for key in faults.keys() - keys:
                raise_alert(site, key, faults[key], kind="system", level="warning", time=now, url=url)
            for key in keys - lasting:
                if key.startswith(("part:", "check:")):
                    clear_alert(site, key, now)


def live_sites() -> QuerySet[Site]:
    """A site with uploads alone is not watched."""
    fed = Q(pk__in=Site.objects.filter(sources__is_live=True)) | Q(pk__in=Site.objects.filter(feeds__isnull=False))
    return Site.objects.filter(fed)


def check_site(site: Site, back_at: int, now: int) -> None:
    sensors = watched_sensors(site)
    found = pulses(site, sensors, now)
    _check_feeds(site, found, back_at, now)
    due, near = set(), set()
    for pulse in found:
        # After a break the sensors return one by one, and are given the feed's delay to do so.
        if pulse.silent and not pulse.is_lost and now - max(back_at, _resumed_at(site, pulse)) > pulse.delay:
            due |= set(pulse.silent_alone)
            near |= set(pulse.overdue_by(pulse.delay // 2))
    silent = {sensor for pulse in found for sensor in pulse.silent}
    failures.keep_alerts(site, failures.SILENT, due, silent, now, near)
    failures.check_qualities(site, sensors, now)


def _check_feeds(site: Site, found: list[Pulse], back_at: int, now: int) -> None:
    lasting = set()
    for pulse in found:
        feed = pulse.feed
        alert = partial(raise_alert, site, kind="feed", time=now, url=feed.get_absolute_url())
        if pulse.is_lost:
            lasting.add(key := f"feed:{feed.pk}")
            if now - back_at > pulse.delay:
                alert(key, f"The feed “{feed.name}” is lost", level="alarm", detail=_loss(pulse))
        if is_refusing(feed, now):
            lasting.add(key := f"refused:{feed.pk}")
            title, detail = f"Readings from “{feed.name}” are refused", "They are not stored. The feed's page says why."
            alert(key, title, level="warning", detail=detail)
    for key in open_keys(site, "feed") - lasting:
        if key.startswith(("feed:", "refused:")):
            clear_alert(site, key, now)


def _loss(pulse: Pulse) -> str:
    count = len(pulse.sensors)
    blind = f" Sensors with no current reading: {count:,}. Their open exceedances stay open." if count else ""
    return state_of(pulse)[1] + blind


def _resumed_at(site: Site, pulse: Pulse) -> int:
    earlier = site.alerts.filter(key=f"feed:{pulse.feed.pk}", start_time__gt=pulse.now - 30 * DAY)
    return earlier.filter(cleared_time__lte=pulse.now).aggregate(time=Max("cleared_time", default=0))["time"]


@contextmanager
def _noting(failed: set[str], name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.error("The watchdog's check of %s failed: %s", name, error, exc_info=not why_unavailable(error))
        failed.add(name)
        if isinstance(error, Error):
            connection.close_if_unusable_or_obsolete()
