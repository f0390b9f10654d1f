import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from django.conf import settings
from django.core.management.base import CommandParser
from waitress.server import create_server

from apps.sites.commands import MineCommand
from apps.sites.people import setup_path
from minesafety.refusal import Refusal
from minesafety.supervisor import interrupt_when_told_to_stop

LOOPBACK = "127.0.0.1"


class Command(MineCommand):
    help = "Run the web server alone, until Ctrl-C. `serve` runs it with all the other parts."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on; 0.0.0.0 opens it to others")

    def handle(self, port: int, host: str, **options: Any) -> None:
        with self.serving(listen(host, port), host):
            while True:
                time.sleep(1)

    @contextmanager
    def serving(self, server: Any, host: str) -> Iterator[str]:
        """Answer requests until Ctrl-C ends the block. Yields the page to open first."""
        address = settings.PUBLIC_URL or f"http://{LOOPBACK if host == '0.0.0.0' else host}:{server.effective_port}"
        setup = setup_path()
        interrupt_when_told_to_stop()
        threading.Thread(target=server.run, daemon=True).start()
        with suppress(KeyboardInterrupt):
            self.stdout.write(f"minesafety is running at {address}/ with its data in {settings.HOME}. Ctrl-C stops it.")
            if setup:
                self.stdout.write(f"Create the first administrator at this one-time link:\n\n  {address}{setup}\n")
            self.stdout.flush()
            yield address + (setup or "/")


def listen(host: str, port: int) -> Any:
    from minesafety.wsgi import application

    if host != LOOPBACK:
        addresses = [entry.address for entries in psutil.net_if_addrs().values() for entry in entries]
        settings.ALLOWED_HOSTS += [host, socket.gethostname(), *addresses]
    try:
        # Waitress would bind with SO_REUSEADDR, which on Windows lets a second server take a port that is in use.
        bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None
    limits = {"threads": 8, "max_request_body_size": settings.LARGEST_REQUEST_BYTES}
    return create_server(application, sockets=[bound], **limits, **settings.WAITRESS_PROXY)
