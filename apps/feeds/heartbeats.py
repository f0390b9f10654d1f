"""Which parts of the server are running."""

import logging
import threading
import time
from dataclasses import dataclass

from django.db import Error, connection

from apps.feeds.models import Heartbeat
from apps.jobs.models import Lane
from apps.sensors.readings import now_ms

logger = logging.getLogger(__name__)
WATCHDOG, FEEDS, SCHEDULER = "watchdog", "feeds", "scheduler"
EVERY_SECONDS = 5
DEAD_AFTER = 20_000  # ms
# Each part, and what goes undone without it.
PARTS = {
    WATCHDOG: ("The watchdog", "fire zones, gas ratios and silent sensors raise no alarm, and nobody is notified"),
    FEEDS: ("The feeds process", "brokers and folders are not read"),
    SCHEDULER: ("The scheduler", "forecasts, models and scheduled reports are not kept up, and lost jobs stay lost"),
    **{lane.value: (f"The {lane.value} worker", "its jobs wait") for lane in Lane},
    Lane.LIVE.value: ("The live worker", "forecasts are out of date"),
    Lane.ANALYSIS.value: ("The analysis worker", "gas episodes and the scores of machines are out of date"),
}


@dataclass(frozen=True)
class Part:
    name: str
    label: str
    seen_at: int | None
    is_alive: bool
    fault: str  # what to say when it is not


def parts() -> list[Part]:
    seen, now = dict(Heartbeat.objects.values_list("part", "time")), now_ms()
    alive = {name for name, time in seen.items() if abs(now - time) <= DEAD_AFTER}
    return [
        Part(name, label, seen.get(name), name in alive, f"{label} is not running, so {undone}.")
        for name, (label, undone) in PARTS.items()
    ]


def beat(part: str, now: int) -> None:
    # One statement, so that a worker that is starved of processor time never holds the database between two.
    if not Heartbeat.objects.filter(part=part).update(time=now):
        Heartbeat.objects.bulk_create([Heartbeat(part=part, time=now)], ignore_conflicts=True)


def keep_beating(part: str) -> None:
    """From a thread, for as long as this process lives."""

    def repeat() -> None:
        while True:
            try:
                beat(part, now_ms())
            except Error as error:
                logger.warning("The %s worker missed a heartbeat: %s", part, error)
                connection.close()
            time.sleep(EVERY_SECONDS)

    threading.Thread(target=repeat, daemon=True).start()
