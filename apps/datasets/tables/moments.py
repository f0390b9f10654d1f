"""Columns of dates and times as milliseconds. Cells of one shape are read together, digit by digit, in NumPy."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.datasets.tables.spellings import Spelling, spelling_of
from apps.datasets.tables.table import Question, as_text, distinct, groups
from minesafety.epoch import DAY, HOUR, MINUTE, SECOND
from minesafety.refusal import Refusal

SERIAL_OF_1970 = 25_569  # spreadsheets and WinCC count days from 1899-12-30
DATE_ORDERS = {
    "dmy": "Day first: 03/04/2026 is 3 April",
    "mdy": "Month first: 03/04/2026 is 4 March",
    "ymd": "Year first: 26/03/04 is 4 March 2026",
}
ZEROED = bytes.maketrans(b"123456789", b"000000000")
Fields = dict[str, np.ndarray]


@dataclass
class Moments:
    ms: np.ndarray  # since 1970 on the file's own clock, or since midnight where there is no date
    valid: np.ndarray
    dated: np.ndarray
    in_utc: np.ndarray  # whether the cell stated its offset, which `ms` then allows for

    @classmethod
    def blank(cls, count: int) -> "Moments":
        return cls(np.zeros(count, np.int64), *(np.zeros(count, bool) for _ in range(3)))

    def __getitem__(self, rows: np.ndarray) -> "Moments":
        flags = (self.valid, self.dated, self.in_utc)
        return Moments(
            self.ms.take(rows), *(np.full(len(rows), f.any()) if f.all() == f.any() else f[rows] for f in flags)
        )


def read_moments(cells: pa.Array, order: str) -> Moments:
    """`order` is one of DATE_ORDERS, or "" to ask as soon as a date depends on it."""
    if pa.types.is_timestamp(cells.type):
        return _of_timestamps(cells)
    texts, which = distinct(as_text(cells))
    # Arrow reads ISO 8601 quickest, but is slow to fail on a whole column, so one cell is tried first.
    for zone in (None, "UTC"):
        with contextlib.suppress(pa.ArrowInvalid):
            texts[:1].cast(pa.timestamp("ms", zone))
            return _of_timestamps(texts.cast(pa.timestamp("ms", zone)))[which]
    moments = Moments.blank(len(texts))
    for rows, spelling, fields in _by_spelling(texts):
        if "first" in fields:
            fields |= _day_and_month(fields, spelling, order, texts.take(rows))
        ms, valid = _of_count(fields, spelling) if spelling.count else _of_fields(fields, spelling)
        moments.ms[rows], moments.valid[rows], moments.dated[rows] = ms, valid, spelling.has_date
        stated = bool(spelling.zone_sign) or spelling.zone_hours is not None
        moments.in_utc[rows] = stated or spelling.count in ("s", "ms", "us", "ns")
    return moments[which]


def shown_order(cells: pa.Array) -> str:
    """The order of day and month that these cells prove, or ""."""
    for _, _, fields in _by_spelling(distinct(as_text(cells))[0]):
        if "first" in fields:
            for order in ("dmy", "mdy"):
                if _only_as(order, fields).any():
                    return order
    return ""


def days_since_1970(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The day numbers, and which of the dates exist."""
    year = np.where(year < 100, year + np.where(year < 80, 2000, 1900), year)
    months = (np.clip(year, 1800, 2200) - 1970) * 12 + np.clip(month, 1, 12) - 1
    low = months.min(initial=2**31)
    starts = np.arange(low, months.max(initial=0) + 2).astype("M8[M]").astype("M8[D]").astype(np.int64)
    days = starts[months - low] + day - 1
    return days, (month >= 1) & (month <= 12) & (day >= 1) & (days < starts[months - low + 1])


def time_of_day(hour: np.ndarray, minute: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """24:00 closes a day, and second 60 is a leap second."""
    ms = hour * HOUR + minute * MINUTE + second * SECOND
    return ms, (ms <= DAY) & (minute < 60) & (second <= 60) & (np.minimum(hour, np.minimum(minute, second)) >= 0)


def _of_timestamps(cells: pa.Array) -> Moments:
    ms = cells.cast(pa.timestamp("ms", cells.type.tz), safe=False).cast(pa.int64()).fill_null(0).to_numpy()
    valid = cells.is_valid().to_numpy(zero_copy_only=False)
    return Moments(ms, valid, valid, np.full(len(ms), cells.type.tz is not None))


def _by_spelling(texts: pa.Array) -> Iterator[tuple[np.ndarray, Spelling, Fields]]:
    if not len(texts):
        return
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    _, offsets, data = texts.buffers()
    zeroed = pa.py_buffer(data.to_pybytes().translate(ZEROED))
    shapes, which = distinct(pa.StringArray.from_buffers(len(texts), offsets, zeroed))
    starts, characters = np.frombuffer(offsets, np.int32), np.frombuffer(data, np.uint8)
    for shape, rows in zip(shapes.to_pylist(), groups(which), strict=True):
        if spelling := spelling_of(shape):
            at = starts[rows].astype(np.intp)
            yield rows, spelling, {name: _digits(characters, at, name, *span) for name, span in spelling.spans.items()}


def _digits(characters: np.ndarray, at: np.ndarray, name: str, start: int, end: int) -> np.ndarray:
    """The number that a field spells; for a fraction, in units of 1e-12."""
    end = min(end, start + (12 if name == "fraction" else 13))
    number = np.zeros(len(at), np.int64)
    for place in range(start, end):
        number *= 10
        number += characters[place:][at] - ord("0")
    return number * 10 ** (12 - (end - start)) if name == "fraction" else number


def _only_as(order: str, fields: Fields) -> np.ndarray:
    day, month = (fields["first"], fields["middle"]) if order == "dmy" else (fields["middle"], fields["first"])
    return (day > 12) & (day <= 31) & (month >= 1) & (month <= 12)


def _day_and_month(fields: Fields, spelling: Spelling, order: str, texts: pa.Array) -> Fields:
    first, middle = fields["first"], fields["middle"]
    short_year = spelling.spans["year"][1] - spelling.spans["year"][0] == 2
    if order == "ymd" and short_year:
        return {"year": first, "month": middle, "day": fields["year"]}
    if order not in ("dmy", "mdy"):
        if len(unclear := np.flatnonzero((first != middle) & (np.minimum(first, middle) <= 12))):
            choices = {key: label for key, label in DATE_ORDERS.items() if short_year or key != "ymd"}
            message = f"Day and month are ambiguous in “{texts[unclear[0]]}”. Which comes first?"
            raise Question(message, "date_order", choices)
    elif len(others := np.flatnonzero(_only_as("mdy" if order == "dmy" else "dmy", fields))):
        lead = "day" if order == "dmy" else "month"
        raise Refusal(
            f"The dates are read with the {lead} first, but “{texts[others[0]]}” has them the other way round."
        )
    return {"month": first, "day": middle} if order == "mdy" else {"day": first, "month": middle}


def _of_fields(fields: Fields, spelling: Spelling) -> tuple[np.ndarray, np.ndarray]:
    zero = np.zeros_like(next(iter(fields.values())))
    hour = fields.get("hour", zero)
    if spelling.half_day:
        hour = np.where(hour > 12, hour, hour % 12 + (12 if spelling.half_day == "p" else 0))
    ms, valid = time_of_day(hour, fields.get("minute", zero), fields.get("second", zero))
    ms += fields.get("fraction", zero) // 10**9
    if spelling.has_date:
        days, exists = days_since_1970(fields["year"], fields.get("month", zero + spelling.month), fields["day"])
        ms, valid = ms + days * DAY, valid & exists
    offset = fields.get("zone_hour", zero) * HOUR + fields.get("zone_minute", zero) * MINUTE
    ms -= spelling.zone_sign * offset if spelling.zone_sign else (spelling.zone_hours or 0) * HOUR
    return ms, valid & (offset <= 14 * HOUR)


def _of_count(fields: Fields, spelling: Spelling) -> tuple[np.ndarray, np.ndarray]:
    count, fraction = fields["count"], fields.get("fraction", 0) / 1e12
    valid = np.ones(len(count), bool)
    if spelling.count in ("ms", "us", "ns"):
        return count, valid  # only the first 13 digits were read
    if spelling.count == "s":
        return count * SECOND + np.round(fraction * SECOND).astype(np.int64), valid
    if spelling.count == "wincc":
        # Cut to whole seconds, as the panel's own TimeString is.
        seconds = ((count + fraction) / 1e6 - SERIAL_OF_1970) * 86_400
        return np.floor(seconds + 0.05).astype(np.int64) * SECOND, valid
    ms = (count - (SERIAL_OF_1970 if spelling.count == "serial" else 0) + fraction) * DAY
    # A serial is rounded to its last digit, so a whole second within that rounding is what was meant.
    start, end = spelling.spans.get("fraction", (0, 0))
    whole = np.round(ms / SECOND) * SECOND
    ms = np.where(np.abs(ms - whole) <= DAY / 10.0 ** (end - start), whole, np.round(ms))
    return ms.astype(np.int64), valid if spelling.count == "serial" else count == 0
