"""The zone's recent readings, from the server and from a local file or pipe."""

import csv
import json
import logging
import math
import sys
import threading
from collections.abc import Callable, Iterator
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import numpy as np

from minesafety.fusion.evidence import WARM_UP, Evidence, zone_evidence
from minesafety.fusion.series import MINUTE, OVER_RANGE, Series, ticks_between
from worker.edge.briefing import Briefing

logger = logging.getLogger(__name__)
COLUMNS = ("time", "sensor", "value", "quality")
LONGEST_LINE = 2**20


class Sensors:
    """Values are kept in each sensor's own unit."""

    def __init__(self) -> None:
        self._readings: dict[str, dict[int, float]] = {}
        self._lock = threading.Lock()

    def add(self, tag: str, times: list[int], values: list[float | None]) -> None:
        with self._lock:
            known = self._readings.setdefault(tag, {})
            for time, value in zip(times, values, strict=True):
                # Where two sources disagree, the more hazardous value governs.
                if time not in known or (value is not None and not known[time] >= value):
                    known[time] = math.nan if value is None else value

    def evidence(self, briefing: Briefing, now: int) -> tuple[dict[str, Evidence], list[str]]:
        """What each source says now, and the tags of the dead inputs."""
        inputs, ticks = {}, ticks_between(now - WARM_UP, now)
        for one in briefing.inputs:
            times, values = self._since(one.tag, int(ticks[0]) - (one.hold or 0))
            spreads = {int(day): spread for day, spread in one.spreads.items()}
            inputs[one.tag] = Series.of(one.source, times, values, one.hold, spreads, one.scale, one.offset)
        dead = [tag for tag, series in inputs.items() if series.is_dead(int(ticks[-1]))]
        evidence = zone_evidence(inputs.values(), ticks, briefing.fusion_rule)
        return {source: said.at(-1) for source, said in evidence.items()}, dead

    def _since(self, tag: str, start: int) -> tuple[np.ndarray, np.ndarray]:
        with self._lock:
            known = self._readings.get(tag, {})
            times, values = np.fromiter(known, np.int64), np.fromiter(known.values(), float)
            for old in times[times < start - MINUTE].tolist():
                del known[old]
        order = np.argsort(times)
        return times[order], values[order]

    def follow(
        self, source: str, briefing: Callable[[], Briefing], now: Callable[[], int], stop: threading.Event
    ) -> None:
        for line in _lines(source, stop):
            tags = {one.tag for one in briefing().inputs}
            try:
                for row in rows_of(line):
                    tag, time, value = reading_of(row, briefing().zone_info, now())
                    if tag in tags or briefing() == Briefing():  # before the first briefing, any may be needed
                        self.add(tag, [time], [value])
            except (ValueError, TypeError, KeyError, OverflowError, RecursionError, csv.Error):
                logger.warning("Passed over a line that is not time,sensor,value or its JSON: %.100r", line)


def rows_of(line: str) -> list[Any]:
    line = line.strip()
    if line.startswith(("{", "[")):
        parsed = json.loads(line)
        return parsed if isinstance(parsed, list) else [parsed]
    separator = next((mark for mark in ";\t" if mark in line), ",")
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    if not any(cells) or cells[0].lower() == "time":
        return []
    row = dict(zip(COLUMNS, cells, strict=False))
    return [row | {"value": row["value"].replace(",", ".") if separator == ";" else row["value"]}]


def reading_of(row: dict[str, Any], zone: tzinfo, now: int) -> tuple[str, int, float | None]:
    """A reading with no time is taken as made now."""
    tag, value, time = str(row["sensor"]), row["value"], now
    if row.get("time"):
        moment = datetime.fromisoformat(row["time"])
        time = round((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp() * 1000)
    quality = str(row.get("quality") or "good").lower()
    if quality == "over_range":
        return tag, time, OVER_RANGE
    if quality not in ("good", "uncertain", "bad", "calibration"):
        raise ValueError(quality)
    is_measured = quality in ("good", "uncertain") and value not in (None, "") and math.isfinite(float(value))
    return tag, time, float(value) if is_measured else None


def _lines(source: str, stop: threading.Event) -> Iterator[str]:
    """Whole lines of standard input, or of a file as it grows. One that is replaced or cut short is read again."""
    if source == "-":
        # Not sys.stdin itself: Python aborts at exit if a thread is still waiting on that.
        with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as pipe:
            yield from iter(lambda: pipe.readline(LONGEST_LINE), "")
        return
    path, position, identity = Path(source), 0, None
    while not stop.is_set():
        try:
            status = path.stat()
            position = position if status.st_ino == identity and status.st_size >= position else 0
            identity = status.st_ino
            with path.open("rb") as file:
                file.seek(position)
                while (line := file.readline(LONGEST_LINE)).endswith(b"\n") or len(line) == LONGEST_LINE:
                    position += len(line)
                    yield line.decode("utf-8-sig", "replace")
        except OSError:
            pass  # its sensors show as dead until it is back
        stop.wait(0.2)
