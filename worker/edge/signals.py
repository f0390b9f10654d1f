"""The local signal: a line on standard output, and a program of the user's for a lamp or a sounder."""

import json
import logging
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

logger = logging.getLogger(__name__)
UNKNOWN, CLEAR, VERIFY, FIRE = STATES = ("", "clear", "verify", "fire")
PROGRAM_SECONDS = 10


class Signal:
    """It latches: only `clear` takes it down."""

    def __init__(self, program: list[str]) -> None:
        self.program, self.state = program, UNKNOWN  # an earlier process may have left the lamp on
        self._runner = ThreadPoolExecutor(1)  # in order, and never in the way of the next frame

    def give(self, state: str, facts: dict[str, Any]) -> None:
        self.state = max(self.state, state, key=STATES.index)
        self._announce(facts)

    def clear(self, facts: dict[str, Any]) -> None:
        self.state = CLEAR
        self._announce(facts)

    def close(self) -> None:
        self._runner.shutdown()

    def _announce(self, facts: dict[str, Any]) -> None:
        if self.program:
            self._runner.submit(self._run, self.state)
        with suppress(OSError):  # a reader that has gone must not stop the watch
            print(json.dumps({"signal": self.state, **facts}), flush=True)

    def _run(self, state: str) -> None:
        try:
            subprocess.run([*self.program, state], stdin=subprocess.DEVNULL, timeout=PROGRAM_SECONDS, check=True)
        except (OSError, subprocess.SubprocessError) as error:
            logger.error("The signal's program failed: %s", error)
