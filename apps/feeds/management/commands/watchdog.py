from threading import Event, Thread

from django.conf import settings

from apps.feeds.heartbeats import EVERY_SECONDS, WATCHDOG
from apps.feeds.service import Service, repeat
from apps.feeds.watchdog import Watchdog
from apps.sensors.readings import now_ms


class Command(Service):
    help = "Look for silence, lost feeds, fire and heating, escalate and notify, until Ctrl-C. `serve` starts one."
    part = WATCHDOG

    def run(self) -> None:
        watchdog, stop = Watchdog(), Event()
        for path, seconds in settings.WATCHDOG_LOOPS.items():
            Thread(target=repeat, args=(watchdog.loop(path), seconds, stop), name=path, daemon=True).start()
        repeat(lambda: watchdog.look(now_ms()), EVERY_SECONDS, stop)
