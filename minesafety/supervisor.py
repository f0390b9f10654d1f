"""Keeps the server's processes alive, and ends them with it."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil
from django.conf import settings

from minesafety.threads import limit_threads

logger = logging.getLogger(__name__)
SECONDS_TO_STOP = 3

# Each process has a group of its own, so that Ctrl-C reaches it once, through `Workers.close`.
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    STOP, HEARD_AS = signal.CTRL_BREAK_EVENT, signal.SIGBREAK  # SIGTERM kills outright, so its job would count a death
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    STOP = HEARD_AS = signal.SIGTERM
    OWN_GROUP = {"process_group": 0}  # not a session: Linux may give each an equal share, whatever its priority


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

    def close(self) -> None:
        for _, process in self.processes:
            with suppress(OSError):  # a Windows service may have no console to carry it
                process.send_signal(STOP)
        for _, process in self.processes:
            try:
                process.wait(SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()  # the sweep requeues its job
                process.wait()


def add_parent_option(parser: ArgumentParser) -> None:
    parser.add_argument("--parent", type=int, help="stop when the process with this id has gone")


def interrupt_when_told_to_stop() -> None:
    """Raise KeyboardInterrupt, whether the word comes from the keyboard, the supervisor or a service manager."""
    for number in (signal.SIGINT, HEARD_AS):
        signal.signal(number, signal.default_int_handler)


def end_with(parent: int | None) -> None:
    def wait() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)  # less than a new server takes to ask for the port
        os._exit(1)

    if parent:
        threading.Thread(target=wait, daemon=True).start()


def _start(command: str, workers: int) -> subprocess.Popen[bytes]:
    options = [f"--parent={os.getpid()}", f"--settings={settings.SETTINGS_MODULE}"]
    arguments = [sys.executable, "-m", "minesafety", *command.split(), *options]
    # In full, since it starts in another folder.
    environment = os.environ | {"MINESAFETY_HOME": str(settings.HOME), "MINESAFETY_FEEDS": str(settings.FEED_FOLDERS)}
    if workers > 1:  # one alone reads files with every core, and limits itself when it loads a model
        limit_threads(environment, workers)
    return subprocess.Popen(arguments, cwd=settings.PACKAGE_DIR.parent, env=environment, **OWN_GROUP)
