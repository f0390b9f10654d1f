"""Who gets the processor first."""

from contextlib import suppress
from enum import IntEnum

import psutil


class Priority(IntEnum):
    """As a niceness. Any lower, and a starved process could sit on SQLite's write lock."""

    SERVER = 0  # intake, alarms, pages, forecasts and reports
    BULK = 10  # imports, analysis, and whatever else a command does
    TRAINING = 15  # on Windows, the same as BULK


def give_way(priority: Priority) -> None:
    if priority != Priority.SERVER:
        with suppress(psutil.AccessDenied):  # it was started lower still
            psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", priority.value))
