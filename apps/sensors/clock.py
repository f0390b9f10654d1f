"""Arrays of times as text in mine time."""

from zoneinfo import ZoneInfo

import numpy as np

from apps.sensors.readings import from_ms
from minesafety.epoch import MINUTE

QUARTER_HOUR = 900_000  # ms: clocks change only on these


def offsets(times: np.ndarray, zone: ZoneInfo) -> np.ndarray:
    """The milliseconds by which mine time is ahead of UTC at each time."""
    quarters, which = np.unique(times // QUARTER_HOUR, return_inverse=True)
    shifts = [zone.utcoffset(from_ms(quarter * QUARTER_HOUR).astimezone(zone)) for quarter in quarters.tolist()]
    return np.array(shifts, "timedelta64[ms]").astype(np.int64)[which]


def wall_clock(times: np.ndarray, zone: ZoneInfo) -> np.ndarray:
    """With no offset, as charts need: Plotly knows no time zones."""
    return _text(times + offsets(times, zone))


def iso(times: np.ndarray, zone: ZoneInfo) -> np.ndarray:
    """ISO 8601, with the offset."""
    ahead = offsets(times, zone)
    distinct, which = np.unique(ahead // MINUTE, return_inverse=True)
    suffixes = [f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" for minutes in distinct]
    return np.strings.add(_text(times + ahead), np.array(suffixes, str)[which])


def _text(local: np.ndarray) -> np.ndarray:
    text = np.datetime_as_string(local.astype("datetime64[ms]"))
    return np.where(local % 1000 == 0, text.astype("U19"), text.astype("U23"))
