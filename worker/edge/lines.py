"""Readings as lines of text, from a logger's growing file or a pipe."""

import csv
import json
import math
import re
import sys
import threading
from collections.abc import Iterator
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from minesafety.epoch import MINUTE
from minesafety.fusion.series import OVER_RANGE

COLUMNS = ("time", "sensor", "value", "quality")
SYNONYMS = {"timestamp": "time", "datetime": "time", "tag": "sensor"}
LONGEST_LINE = 2**20
MOST_AHEAD = 5 * MINUTE
YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)[T ]+(\d\d?):")
GROUPING = re.compile(r"(?<=\d)([\s'](?=\d{3})|,(?=\d{3}.*\.)|\.(?=\d{3}.*,))")
MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Layout:
    """The latest header gives the columns: those of COLUMNS in any order, or the time and one for each sensor."""

    def __init__(self) -> None:
        self.columns = list(COLUMNS)

    def rows(self, line: str) -> list[Any]:
        if line.lstrip().startswith(("{", "[")):
            parsed = json.loads(line)
            return parsed if isinstance(parsed, list) else [parsed]
        separator = next((mark for mark in ";\t|" if mark in line), ",")
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
        if "time" in (names := [SYNONYMS.get(cell.casefold(), cell.casefold()) for cell in cells]):
            self.columns = names
        if names == self.columns or not any(cells):
            return []
        if any(cells[len(self.columns) :]):
            raise ValueError("it has more cells than there are columns")
        row = dict(zip(self.columns, cells, strict=False))
        if "sensor" in self.columns:
            rows = [row]
        else:
            rows = [
                {"time": row["time"], "sensor": tag, "value": row[tag]} for tag in row.keys() - {"time"} if row[tag]
            ]
        # Those who separate with semicolons write a decimal comma.
        return [one | {"value": _with_point(one["value"])} for one in rows] if separator == ";" else rows


def reading_of(row: dict[str, Any], zone: tzinfo | None, now: int) -> tuple[int, float | None]:
    """A reading with no time is taken as made now."""
    time = _time(str(row["time"]), zone) if row.get("time") else now
    if time > now + MOST_AHEAD:
        raise ValueError("its time is in the future, so check the logger's clock and time zone")
    quality = str(row.get("quality") or "good").lower()
    if quality == "over_range":
        return time, OVER_RANGE
    if quality not in ("good", "uncertain", "bad", "calibration"):
        raise ValueError(f"{quality:.20} is not a quality")
    value = math.nan if quality in ("bad", "calibration") or row["value"] in (None, "") else _number(str(row["value"]))
    return time, value if math.isfinite(value) else None


def _time(text: str, zone: tzinfo | None) -> int:
    """With no zone, one that has no offset is in this computer's."""
    padded = YEAR_FIRST.sub(lambda found: "{}-{:0>2}-{:0>2}T{:0>2}:".format(*found.groups()), text.upper())
    try:
        moment = datetime.fromisoformat(padded)
    except ValueError:
        raise ValueError("write its time like 2026-03-01 08:00:00") from None
    return round((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp() * 1000)


def _number(text: str) -> float:
    if MAY_BE_THOUSANDS.fullmatch(text):
        raise ValueError(f"the comma in {text} could mark thousands or decimals")
    return float(_with_point(text).replace("\N{MINUS SIGN}", "-"))


def _with_point(number: str) -> str:
    """Where it has both a point and a comma, the last marks the decimals."""
    return GROUPING.sub("", number).replace(",", ".")


def lines_of(source: str, stop: threading.Event) -> Iterator[str]:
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
            # Serial loggers may end a line with CR alone. In Latin-1 a character is a byte, so `position` holds.
            with path.open(encoding="latin-1", newline="") as file:
                file.seek(position)
                while (line := file.readline(LONGEST_LINE)).endswith(("\n", "\r")) or len(line) == LONGEST_LINE:
                    position += len(line)
                    yield line.encode("latin-1").decode("utf-8-sig", "replace")
        except OSError:
            pass  # its sensors show as dead until it is back
        stop.wait(0.2)
