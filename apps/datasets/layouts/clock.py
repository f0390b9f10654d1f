"""Where a table keeps its times, and reading them: one column, a date and a time, or a column for each part."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

import numpy as np
import pyarrow.compute as pc

from apps.datasets.layouts.columns import PARTS, Column
from apps.datasets.tables.moments import DATE_ORDERS, Moments, days_since_1970, read_moments, shown_order, time_of_day
from apps.datasets.tables.numbers import plain_numbers
from apps.datasets.tables.table import Batch, NotData, Question, Table, as_text, distinct
from apps.datasets.tables.zones import find_zone, plausible, to_utc
from minesafety.epoch import DAY
from minesafety.refusal import Refusal

STATED_ZONE = re.compile(r"(?<![a-z])(?:utc|gmt) ?([+-]\d\d?(?::?\d\d)?)?(?![a-z])|(?<=time)utc$|^utc(?=time)", re.I)


@dataclass
class Times:
    valid: np.ndarray
    ms: np.ndarray  # UTC
    alternative: np.ndarray  # differs from `ms` only around a change of the clocks: see `to_utc`
    stated: bool  # whether the cells gave their own offsets


@dataclass(eq=False)
class Clock:
    date: int | None  # the column with the date, which may have the time of day too
    time: int | None = None
    parts: dict[str, int] = field(default_factory=dict)
    zone: str = ""  # where the heading states one
    zone_column: int | None = None
    order: str = ""
    last_day: int = 0  # of the batch before, for reports that print each date once

    @property
    def columns(self) -> list[int]:
        return [
            column for column in (self.date, self.time, *self.parts.values(), self.zone_column) if column is not None
        ]

    def read(self, batch: Batch, zone: tzinfo) -> Times:
        moments = Moments.blank(len(batch)) if self.date is None else read_moments(batch.columns[self.date], self.order)
        if self.time is not None:
            self._add_time(moments, batch)
        if self.parts:
            self._add_parts(moments, batch)
        ms, alternative = to_utc(moments, find_zone(self.zone) if self.zone else zone)
        if self.zone_column is not None:
            names = np.array(batch.texts(self.zone_column))
            for name in set(names.tolist()) - {""}:
                own = to_utc(moments, find_zone(name))
                ms, alternative = np.where(names == name, own[0], ms), np.where(names == name, own[1], alternative)
        return Times(plausible(moments), ms, alternative, bool(moments.in_utc.any()) or self.zone_column is not None)

    def settle_order(self, table: Table, given: str) -> None:
        """What the file itself proves comes first. Only then is the rest of it searched for a day above 12."""
        if self.date is None:
            return
        if not given:
            _check_year_last(table.sample.texts(self.date))
        self.order = given if given == "ymd" else shown_order(table.sample.columns[self.date]) or given
        if self.order or not _has_day_or_month_first(table.sample, self.date):
            return
        self.order = next(filter(None, (shown_order(batch.columns[self.date]) for batch in table.batches())), "")

    def _add_time(self, moments: Moments, batch: Batch) -> None:
        assert self.date is not None and self.time is not None
        time = read_moments(batch.columns[self.time], self.order or "dmy")
        blank = pc.equal(as_text(batch.columns[self.date]), "").to_numpy(zero_copy_only=False)
        days = np.r_[self.last_day, np.where(moments.valid & moments.dated, moments.ms // DAY * DAY, 0)]
        days = days[np.maximum.accumulate(np.where(blank, 0, np.arange(1, len(days))))]
        self.last_day = days[-1] if len(days) else self.last_day
        moments.ms = days + np.where(time.dated, time.ms % DAY, time.ms)
        moments.valid, moments.dated, moments.in_utc = time.valid, days > 0, time.in_utc

    def _add_parts(self, moments: Moments, batch: Batch) -> None:
        numbers = {part: _numbers(batch, self.parts[part]) if part in self.parts else 0.0 for part in PARTS}
        readable = np.all([np.abs(numbers[part]) < 10_000 for part in self.parts], axis=0)
        year, month, day, hour, minute = (np.where(readable, numbers[part], 0).astype(np.int64) for part in PARTS[:5])
        if self.date is None:
            days, moments.valid = days_since_1970(year, month, day)
            moments.ms, moments.dated = days * DAY, moments.valid
        ms, valid = time_of_day(hour, minute, np.where(readable, numbers["second"], 0))
        moments.ms = moments.ms + np.round(ms + np.where(readable, numbers["millisecond"], 0)).astype(np.int64)
        moments.valid = moments.valid & valid & readable


def clock_of(column: Column) -> Clock:
    return Clock(column.at, zone=zone_in(column.heading))


def zone_in(text: str) -> str:
    if named := re.search(r"\b(Africa|America|Asia|Australia|Europe|Pacific)/[A-Za-z_]+", text):
        return named[0]
    stated = STATED_ZONE.search(text)
    return f"UTC{stated[1] or ''}" if stated else ""


def find_clock(table: Table, columns: list[Column]) -> Clock:
    times = [column for column in columns if column.role in ("time", "start", "end") and column.spelling]
    times.sort(key=_rank)
    dates = [column for column in times if column.spelling and column.spelling.has_date]
    clocks = [column for column in times if column not in dates]
    parts = {column.role: column.at for column in columns if column.role in PARTS}
    if dates:
        date = _clearest(table, dates)
        clock = clock_of(date)
        is_day_only = all(re.search(r"00:00:00(\.0+)?$|[ T]0?0:00$", cell) for cell in date.filled) or _is_day(date)
        if is_day_only and (clocks := clocks + [other for other in dates if _is_dummy_date(other)]):
            clock.time, clock.zone = clocks[0].at, clock.zone or clock_of(clocks[0]).zone
        wanted = PARTS[3:] if is_day_only and clock.time is None else PARTS[6:]
        clock.zone_column = next((column.at for column in columns if _holds_zones(column)), None)
        clock.parts = {part: at for part, at in parts.items() if part in wanted}
        return clock
    if set(PARTS[:3]) <= parts.keys():
        return Clock(None, parts=parts)
    raise _no_time(table, columns, bool(clocks))


def _rank(column: Column) -> tuple[int, ...]:
    # Such as the start of the query, or the moment of the export.
    never_changes = len(column.filled) == 1 < len(column.cells) and not _is_day(column)
    role = ("start", "time", "end").index(column.role)
    return not column.chosen, never_changes, role, column.said == "", not _states_zone(column)


def _clearest(table: Table, dates: list[Column]) -> Column:
    """The first, unless it has no time of day or an ambiguous date and a second column says the same plainly."""
    dates = [column for column in dates if not _is_dummy_date(column)] or dates
    rivals = [column for column in dates if column.role == dates[0].role and column.chosen == dates[0].chosen]
    rivals = [column for column in rivals if not _is_day(column)] or rivals
    for column in rivals:
        cells = table.sample.columns[column.at]
        try:
            read_moments(cells, shown_order(cells))
        except Question:
            continue
        return column
    return rivals[0]


def _no_time(table: Table, columns: list[Column], has_clock: bool) -> Refusal:
    if has_clock:
        return Refusal("The time column has times of day but no dates. Export the file with a date column.")
    for column in columns:
        if (column.said in ("time", "start") or column.role == "time") and column.filled:
            row = table.sample.rows[column.cells.index(column.filled[0])]
            return Refusal(f"Row {row}, column “{column.heading}”: “{column.filled[0][:80]}” is not a date and time.")
    found = ", ".join(filter(None, table.headings))[:200]
    return NotData(f"There is no time column{f' among {found}' if found else ''}. Each row needs its date and time.")


def _holds_zones(column: Column) -> bool:
    zones = [zone_in(cell) == cell or re.fullmatch(r"[+-]\d\d:?\d\d", cell) for cell in column.filled]
    return column.said == "zone" and not column.chosen and bool(zones) and all(zones)


def _check_year_last(cells: list[str]) -> None:
    """26-03-14 may be a day of 2014, but is as likely to be one of 2026."""
    dates = {match[0]: match for cell in cells if (match := re.match(r"(\d\d)[-/](0\d|1[0-2])[-/](\d\d)(?!\d)", cell))}
    years = {int(date[1]) for date in dates.values()}
    is_recent = len(years) == 1 and 0 <= datetime.now().year % 100 - min(years) <= (12 if len(dates) > 1 else 5)
    if is_recent and (len(dates) > 1 or all(int(date[3]) < int(date[1]) - 2 for date in dates.values())):
        raise Question(
            f"The year may be first or last in “{min(dates)}”. Which comes first?", "date_order", DATE_ORDERS
        )


def _states_zone(column: Column) -> bool:
    spelling = column.spelling
    return bool(clock_of(column).zone or (spelling and (spelling.zone_sign or spelling.zone_hours is not None)))


def _is_day(column: Column) -> bool:
    return column.spelling is not None and not column.spelling.has_clock


def _is_dummy_date(column: Column) -> bool:
    """Databases put a time of day on 1899-12-30 or 1900-01-01."""
    return all(re.search("1899|1900|1970", cell) and ":" in cell for cell in column.filled)


def _has_day_or_month_first(batch: Batch, column: int) -> bool:
    return any(re.search(r"(?<![\d./-])\d\d?[-/.] ?\d\d?[-/.] ?\d\d", cell) for cell in set(batch.texts(column)))


def _numbers(batch: Batch, column: int) -> np.ndarray:
    texts, which = distinct(as_text(batch.columns[column]))
    return plain_numbers(pc.replace_substring(texts, ",", "."), "point")[which]
