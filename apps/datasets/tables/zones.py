"""Times on a mine's clocks as UTC."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa

from apps.datasets.tables.moments import Moments
from apps.datasets.tables.table import distinct
from minesafety.epoch import MINUTE
from minesafety.refusal import Refusal

# Since 1980, clocks have only changed on a quarter of an hour.
STEP = 15 * MINUTE
# 1980 to 2100. An earlier time comes from a clock that was never set.
EARLIEST, LATEST = 315_532_800_000, 4_102_444_800_000


def find_zone(name: str) -> tzinfo:
    """A zone such as Europe/Warsaw, or an offset such as UTC+8 for a logger that ignores summer time."""
    if fixed := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name.upper()):
        return timezone(timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0)) * (-1 if fixed[1] == "-" else 1))
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal(f"“{name}” is not a time zone. Use a name such as Europe/Warsaw, or UTC+8.") from None


def plausible(moments: Moments) -> np.ndarray:
    return moments.valid & moments.dated & (moments.ms >= EARLIEST) & (moments.ms < LATEST)


def to_utc(moments: Moments, zone: tzinfo) -> tuple[np.ndarray, np.ndarray]:
    """Each time by the offset before a change of the clocks, and by the offset after it.

    The two are equal except in the hour that a change repeats (the second is later) or skips (it is earlier).
    """
    local = plausible(moments) & ~moments.in_utc
    if not local.any() or zone.utcoffset(None) == timedelta(0):
        return moments.ms, moments.ms
    steps, which = distinct(pa.array(np.where(local, moments.ms, EARLIEST) // STEP))
    starts = [datetime(1970, 1, 1, tzinfo=zone) + timedelta(milliseconds=step * STEP) for step in steps.to_pylist()]
    before, after = (np.array([_offset(start.replace(fold=fold)) for start in starts]) for fold in (0, 1))
    return moments.ms - before[which] * local, moments.ms - after[which] * local


def _offset(moment: datetime) -> int:
    return (moment.utcoffset() or timedelta(0)) // timedelta(milliseconds=1)
