from threading import Event

from apps.feeds.heartbeats import EVERY_SECONDS, WATCHDOG
from apps.feeds.service import Service, repeat
from apps.feeds.watchdog import Watchdog
from apps.sensors.readings import now_ms


class Command(Service):
    help = "Look for silent sensors and lost feeds, escalate and notify, until Ctrl-C. `serve` starts one."
    part = WATCHDOG

    def run(self) -> None:
        watchdog = Watchdog()
        repeat(lambda: watchdog.look(now_ms()), EVERY_SECONDS, Event())
