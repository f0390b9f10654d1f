from threading import Event

from apps.feeds.heartbeats import FEEDS
from apps.feeds.running import run_feeds
from apps.feeds.service import Service


class Command(Service):
    help = "Read every site's brokers and folders, and play its replays, until Ctrl-C. `serve` starts one."
    part = FEEDS

    def run(self) -> None:
        run_feeds(Event())
