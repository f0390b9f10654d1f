"""Keeps the server's other processes alive, and ends them with it."""

import logging
import os
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress

import psutil
from django.conf import settings

logger = logging.getLogger(__name__)
SECONDS_TO_STOP = 3


class Workers:
    """Each is a command, such as "work live", that takes the option --parent."""

    def __init__(self, commands: Sequence[str]) -> None:
        self.commands = commands
        self.processes = [(command, _start(command, commands.count(command))) for command in commands]

    def replace_dead(self) -> None:
        for index, (command, process) in enumerate(self.processes):
            if process.poll() is not None:
                logger.warning("`%s` ended with status %s, and starts again", command, process.returncode)
                self.processes[index] = command, _start(command, self.commands.count(command))

    def stop(self) -> None:
        for _, process in self.processes:
            process.terminate()
        for _, process in self.processes:
            try:
                process.wait(SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()  # the sweep requeues its job
                process.wait()


def add_parent_option(parser: ArgumentParser) -> None:
    parser.add_argument("--parent", type=int, help="stop when the process with this id has gone")


def end_with(parent: int | None) -> None:
    def wait() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    if parent:
        threading.Thread(target=wait, daemon=True).start()


def _start(command: str, workers: int) -> subprocess.Popen[bytes]:
    arguments = [sys.executable, "-m", "minesafety", *command.split(), "--parent", str(os.getpid())]
    environment = os.environ | {"MINESAFETY_HOME": str(settings.HOME)}
    if workers > 1:  # each would otherwise start a thread for every core, and they would wait on each other
        environment.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // workers)))
    # In a group of its own, so that Ctrl-C reaches it once, through `stop`. Not a session: Linux may give each of
    # those an equal share of the processor, whatever its priority.
    return subprocess.Popen(arguments, cwd=settings.PACKAGE_DIR.parent, env=environment, process_group=0)
