import logging
import os
import time
from contextlib import suppress
from importlib import import_module
from threading import Timer
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import Error, close_old_connections

from apps.feeds.heartbeats import keep_beating
from apps.jobs import runner
from apps.jobs.models import Lane
from apps.sites.commands import MineCommand
from minesafety.priority import Priority, give_way
from minesafety.supervisor import add_parent_option, end_with, interrupt_when_told_to_stop

logger = logging.getLogger(__name__)
POLL_SECONDS = 0.2
STARTING_SECONDS = 20  # for which the parts that raise alarms may need the processor
PRIORITIES: dict[str, Priority] = {
    Lane.LIVE: Priority.SERVER,
    Lane.REPORTS: Priority.SERVER,
    Lane.TRAIN: Priority.TRAINING,
}


class Command(MineCommand):
    help = "Run one lane's jobs: from Celery when REDIS_URL is set, and otherwise by polling the job table."
    priority = Priority.SERVER  # until it knows its lane

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("lane", choices=Lane.values)
        add_parent_option(parser)

    def handle(self, lane: str, parent: int | None, **options: Any) -> None:
        end_with(parent)
        keep_beating(lane)
        give_way(PRIORITIES.get(lane, Priority.BULK))
        if lane == Lane.REPORTS:
            timer = Timer(STARTING_SECONDS, _prepare_for_reports)
            timer.daemon = True
            timer.start()
        with suppress(KeyboardInterrupt):
            (_consume if settings.REDIS_URL else _poll)(lane)


def _prepare_for_reports() -> None:
    import_module("apps.reports.archive")  # first, as a report's job would, so that two threads cannot cross
    import_module("apps.reports.files").load_libraries()


def _poll(lane: str) -> None:
    interrupt_when_told_to_stop()
    while True:
        try:
            if runner.run_next(lane):
                continue
        except Error as error:
            logger.warning("The database failed, so the %s worker waits: %s", lane, error)
            close_old_connections()
            time.sleep(2)
        time.sleep(POLL_SECONDS)


def _consume(lane: str) -> None:
    from worker.celery import app

    # The solo pool keeps torch and a run's windows loaded from one job to the next.
    alone = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", f"--queues={lane}", f"--hostname={lane}-{os.getpid()}@%h", *alone])
