import socket
import threading
import time
import webbrowser
from contextlib import closing, suppress
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db import connection

from apps.feeds.heartbeats import FEEDS, SCHEDULER, WATCHDOG
from apps.jobs.models import Lane
from apps.operations.addresses import add_address_options, address_of, bind, from_here
from apps.sites.commands import MineCommand
from apps.sites.people import setup_path
from minesafety.priority import Priority
from minesafety.supervisor import Workers, interrupt_when_told_to_stop


class Command(MineCommand):
    help = "Migrate, then run the web server, the workers, the scheduler, the feeds and the watchdog until Ctrl-C."
    priority = Priority.SERVER

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_options(parser)
        parser.add_argument("--no-browser", action="store_true")
        parser.add_argument("--train-workers", type=int, default=1, help="how many trials run at once")

    def handle(self, port: int, host: str, no_browser: bool, train_workers: int, **options: Any) -> None:
        """It serves nothing itself, so that no request or job can take it down."""
        with bind(host, port) as trial:  # a second server is refused before it touches the database
            port = trial.getsockname()[1]
        call_command("migrate", verbosity=0)
        if not no_browser:
            page = address_of(host, port) + (setup_path() or "/")
            threading.Thread(target=_open_when_served, args=[page, host, port], daemon=True).start()
        connection.close()
        interrupt_when_told_to_stop()
        commands = [f"web --host={host} --port={port}", *parts(train_workers)]
        with suppress(KeyboardInterrupt), closing(Workers(commands)) as workers:
            while True:
                time.sleep(1)
                workers.replace_dead()


def parts(train_workers: int = 1) -> list[str]:
    """The commands that run beside the web server."""
    lanes = [*(lane for lane in Lane if lane != Lane.TRAIN), *[Lane.TRAIN] * train_workers]
    return [WATCHDOG, FEEDS, SCHEDULER, *(f"work {lane}" for lane in lanes)]


def _open_when_served(page: str, host: str, port: int) -> None:
    while True:
        with suppress(OSError), socket.create_connection((from_here(host), port)):
            break
        time.sleep(0.2)
    webbrowser.open(page)
