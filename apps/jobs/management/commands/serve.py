import logging
import signal
import socket
import threading
import time
import webbrowser
from contextlib import suppress
from typing import Any

import psutil
from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db import Error, close_old_connections
from waitress.server import create_server

from apps.jobs import upkeep
from apps.jobs.models import Lane
from apps.sites.commands import MineCommand
from apps.sites.people import setup_path
from minesafety.refusal import Refusal
from minesafety.supervisor import Workers

logger = logging.getLogger(__name__)
LOOPBACK = "127.0.0.1"


class Command(MineCommand):
    help = "Migrate, then run the web server, the workers, the feeds and the watchdog until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on; 0.0.0.0 opens it to others")
        parser.add_argument("--no-browser", action="store_true")
        parser.add_argument("--train-workers", type=int, default=1, help="how many trials run at once")

    def handle(self, port: int, host: str, no_browser: bool, train_workers: int, **options: Any) -> None:
        server = _listen(host, port)
        call_command("migrate", verbosity=0)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        lanes = [*(lane for lane in Lane if lane != Lane.TRAIN), *[Lane.TRAIN] * train_workers]
        workers = Workers(["watchdog", "feeds", *(f"work {lane}" for lane in lanes)])
        try:
            with suppress(KeyboardInterrupt):
                threading.Thread(target=server.run, daemon=True).start()
                self.announce(f"http://{LOOPBACK if host == '0.0.0.0' else host}:{server.effective_port}", no_browser)
                _keep_up(workers)
        finally:
            workers.stop()

    def announce(self, address: str, no_browser: bool) -> None:
        address, first_visit = settings.PUBLIC_URL or address, setup_path()
        self.stdout.write(f"minesafety is running at {address}/ with its data in {settings.HOME}. Ctrl-C stops it.")
        if first_visit:
            self.stdout.write(f"Create the first administrator at this one-time link:\n\n  {address}{first_visit}\n")
        self.stdout.flush()
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address + (first_visit or "/")], daemon=True).start()


def _listen(host: str, port: int) -> Any:
    from minesafety.wsgi import application

    if host != LOOPBACK:
        addresses = [entry.address for entries in psutil.net_if_addrs().values() for entry in entries]
        settings.ALLOWED_HOSTS += [host, socket.gethostname(), *addresses]
    try:
        limits = {"threads": 8, "max_request_body_size": settings.LARGEST_REQUEST_BYTES}
        return create_server(application, host=host, port=port, **limits, **settings.WAITRESS_PROXY)
    except (OSError, ValueError) as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None


def _keep_up(workers: Workers) -> None:
    while True:
        workers.replace_dead()
        try:
            upkeep.sweep()
            upkeep.start_recurring()
        except Error as error:
            logger.warning("The database failed: %s", error)
            close_old_connections()
        time.sleep(1)
