import threading
import time
import webbrowser
from contextlib import closing
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser

from apps.feeds.heartbeats import FEEDS, SCHEDULER, WATCHDOG
from apps.jobs.models import Lane
from apps.operations.management.commands import web
from minesafety.supervisor import Workers


class Command(web.Command):
    help = "Migrate, then run the web server, the workers, the scheduler, the feeds and the watchdog until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--no-browser", action="store_true")
        parser.add_argument("--train-workers", type=int, default=1, help="how many trials run at once")

    def handle(self, port: int, host: str, **options: Any) -> None:
        server = web.listen(host, port)
        call_command("migrate", verbosity=0)
        with self.serving(server, host) as first_page, closing(Workers(parts(options["train_workers"]))) as workers:
            if not options["no_browser"]:
                threading.Thread(target=webbrowser.open, args=[first_page], daemon=True).start()
            while True:
                time.sleep(1)
                workers.replace_dead()


def parts(train_workers: int = 1) -> list[str]:
    """The commands that run beside the web server."""
    lanes = [*(lane for lane in Lane if lane != Lane.TRAIN), *[Lane.TRAIN] * train_workers]
    return [WATCHDOG, FEEDS, SCHEDULER, *(f"work {lane}" for lane in lanes)]
