from threading import Event

from apps.feeds.heartbeats import SCHEDULER, keep_beating
from apps.feeds.service import Service, repeat
from apps.jobs import upkeep


class Command(Service):
    help = "Start recurring jobs and rescue those whose worker has died, until Ctrl-C. `serve` starts one."
    part = SCHEDULER

    def run(self) -> None:
        keep_beating(SCHEDULER)
        repeat(_keep_up, 1, Event())


def _keep_up() -> None:
    upkeep.sweep()
    upkeep.start_recurring()
