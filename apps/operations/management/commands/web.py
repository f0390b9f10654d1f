import socket
from contextlib import suppress
from typing import Any

import psutil
from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection
from waitress.server import create_server

from apps.operations.addresses import LOOPBACK, add_address_options, address_of, as_in_urls, bind
from apps.operations.strangers import Channel
from apps.sites.commands import MineCommand
from apps.sites.people import setup_path
from minesafety.priority import Priority
from minesafety.supervisor import add_parent_option, end_with, interrupt_when_told_to_stop


class Command(MineCommand):
    help = "Run the web server alone, until Ctrl-C. `serve` starts one."
    priority = Priority.SERVER

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_options(parser)
        add_parent_option(parser)

    def handle(self, port: int, host: str, parent: int | None, **options: Any) -> None:
        end_with(parent)
        interrupt_when_told_to_stop()
        with suppress(KeyboardInterrupt):
            server = _listen(host, port)
            address, setup = address_of(host, server.effective_port), setup_path()
            connection.close()  # or it would be dead after a restart of the database, and a sender taken for a stranger
            lines = [f"minesafety is running at {address}/ with its data in {settings.HOME}. Ctrl-C stops it."]
            lines += [f"Create the first administrator at this one-time link:\n\n  {address}{setup}\n"] * bool(setup)
            self.stdout.write("\n".join(lines))
            self.stdout.flush()
            server.run()


def _listen(host: str, port: int) -> Any:
    from minesafety.wsgi import application

    if host != LOOPBACK:
        addresses = [entry.address for entries in psutil.net_if_addrs().values() for entry in entries]
        settings.ALLOWED_HOSTS += [as_in_urls(name) for name in (host, socket.gethostname(), *addresses)]
    limits: dict[str, Any] = {"threads": 8, "max_request_body_size": settings.LARGEST_REQUEST_BYTES}
    server: Any = create_server(application, sockets=[bind(host, port)], **limits, **settings.WAITRESS_PROXY)
    server.channel_class = Channel
    return server
