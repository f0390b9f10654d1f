"""Keeps one worker process alive for each lane."""

import logging
import os
import subprocess
import sys
from collections.abc import Sequence

from django.conf import settings

logger = logging.getLogger(__name__)
SECONDS_TO_STOP = 3


class Workers:
    def __init__(self, lanes: Sequence[str]) -> None:
        self.lanes = lanes
        self.processes = [(lane, _start(lane, lanes.count(lane))) for lane in lanes]

    def replace_dead(self) -> None:
        for index, (lane, process) in enumerate(self.processes):
            if process.poll() is not None:
                logger.warning("The %s worker ended with status %s, and starts again", lane, process.returncode)
                self.processes[index] = lane, _start(lane, self.lanes.count(lane))

    def stop(self) -> None:
        for _, process in self.processes:
            process.terminate()
        for _, process in self.processes:
            try:
                process.wait(SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()  # the sweep requeues its job


def _start(lane: str, workers: int) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "minesafety", "work", lane, "--parent", str(os.getpid())]
    environment = os.environ | {"MINESAFETY_HOME": str(settings.HOME)}
    if workers > 1:  # each would otherwise start a thread for every core, and they would wait on each other
        environment.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // workers)))
    # In a session of its own, so that Ctrl-C reaches it once, through `stop`.
    return subprocess.Popen(command, cwd=settings.BASE_DIR, env=environment, start_new_session=True)
