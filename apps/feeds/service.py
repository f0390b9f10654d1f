"""What the commands `feeds`, `watchdog` and `scheduler` share."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import Error, close_old_connections, connection
from filelock import FileLock

from apps.feeds.models import Heartbeat
from apps.sites.commands import MineCommand
from minesafety.priority import Priority
from minesafety.supervisor import add_parent_option, end_with, interrupt_when_told_to_stop

logger = logging.getLogger(__name__)


class Service(MineCommand):
    """It runs until it is stopped. A second one waits, and takes over if the first dies."""

    part: str
    priority = Priority.SERVER

    def add_arguments(self, parser: CommandParser) -> None:
        add_parent_option(parser)

    def handle(self, parent: int | None, **options: Any) -> None:
        end_with(parent)
        interrupt_when_told_to_stop()
        if not parent:
            Heartbeat.objects.exists()  # refuses at once if there is no database
        with suppress(KeyboardInterrupt), FileLock(settings.HOME / "locks" / f"{self.part}.lock").acquire(None, 1):
            self.run()

    def run(self) -> None:
        raise NotImplementedError


def repeat(action: Callable[[], object], seconds: float, stop: Event) -> None:
    """Whatever fails, it is tried again: the database may only be restarting."""
    while not stop.is_set():
        started = time.monotonic()
        try:
            close_old_connections()
            action()
        except Error as error:
            logger.warning("The database failed: %s", error)
        except Exception:
            logger.exception("A routine task failed")
        stop.wait(max(seconds - (time.monotonic() - started), seconds / 10))
    connection.close()
