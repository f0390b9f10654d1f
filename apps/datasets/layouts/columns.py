"""Gives each column of a table a role, from its heading, its cells and the user's corrections."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from apps.datasets.layouts.labels import Label, kind_of, read_label
from apps.datasets.layouts.mapping import ROLES, Known, Mapping
from apps.datasets.layouts.qualities import FLAGS, quality_of_flag, quality_of_word, read_code
from apps.datasets.layouts.values import Form, read_cell
from apps.datasets.tables.header import cell_type
from apps.datasets.tables.numbers import is_number
from apps.datasets.tables.spellings import Spelling, spelling_in
from apps.datasets.tables.table import Table
from apps.datasets.tables.units import is_unit, read_unit
from apps.datasets.tables.words import fold, role_of
from apps.sensors.kinds import UNKNOWN
from apps.sensors.readings import Quality

FIGURES = ("value", "max", "mean", "min")
PARTS = ("year", "month", "day", "hour", "minute", "second", "millisecond")
TIMES = ("time", "start", "end", "max_time", "min_time")


@dataclass
class Column:
    at: int
    heading: str
    cells: list[str]  # a sample
    label: Label
    said: str  # the role that its heading names
    role: str = ""
    chosen: bool = False  # by the user

    @cached_property
    def filled(self) -> list[str]:
        """Different cells, few enough to look at one by one."""
        cells = list(dict.fromkeys(filter(None, self.cells)))
        return cells[:: len(cells) // 100 + 1]

    @property
    def names_time(self) -> bool:
        """The word “data” is a date in Polish, but readings in English."""
        return self.said in TIMES and fold(self.heading) not in ("data", "to")

    @cached_property
    def spelling(self) -> Spelling | None:
        """How its times are spelt, if it holds times. A bare number is a time only under a heading that says so."""
        trusted = self.names_time or (self.label.role in TIMES and bool(self.label.tag)) or self.role in TIMES
        times = [spelling_in(cell) for cell in self.filled if trusted or cell_type(cell) == "time"]
        found = [spelling for spelling in times if spelling]
        enough = bool(found) and (trusted or len(found) * 2 >= len(self.filled))
        return max(found, key=lambda spelling: (spelling.has_date, spelling.has_clock)) if enough else None

    @cached_property
    def holds_readings(self) -> bool:
        cells = [read_cell(cell) for cell in self.filled]
        states = all(cell.form != Form.UNREADABLE for cell in cells)
        only_normal = bool(cells) and all(quality_of_word(cell) == Quality.GOOD for cell in self.filled)
        return any(cell.form == Form.NUMBER for cell in cells) or (states and not only_normal)

    @property
    def has_decimals(self) -> bool:
        return all(map(is_number, self.filled)) and any(read_code(cell) is None for cell in self.filled)

    @property
    def is_counter(self) -> bool:
        numbers = [int(cell) for cell in self.cells if cell.isdecimal() and len(cell) < 19]
        in_order = numbers in (sorted(set(numbers)), sorted(set(numbers), reverse=True))
        return in_order and len(numbers) * 2 > len(self.cells)

    def about(self, table: Table) -> dict[str, object]:
        role = self.role if self.role in ROLES else "time"
        return {"heading": table.heading(self.at), "role": role, "cells": [cell[:60] for cell in self.cells[:3]]}


def find_columns(table: Table, mapping: Mapping, known: dict[str, Known]) -> list[Column]:
    columns = [_column(table, at, known) for at in range(len(table.headings))]
    for column in columns:
        column.role = mapping.columns.get(table.heading(column.at), "")
        column.chosen = bool(column.role)
    _find_date_parts(columns)
    _sort_out_beside_value(columns)
    for column in columns:
        column.role = column.role or _role(column)
    _find_tag(columns, known)
    for column in columns:
        column.role = column.role or _role_of_words(column)
    return columns


def _column(table: Table, at: int, known: dict[str, Known]) -> Column:
    heading = table.headings[at]
    if heading in known:
        label, said = Label(heading, whole=heading, unit=read_label(heading).unit), ""
    else:
        label = read_label(heading)
        # Tables that repeat a heading are often saved with its repeats numbered.
        said = role_of(heading) or {"quality": "quality"}.get(role_of(re.sub(r"[._]\d+$", "", heading)), "")
        said = "" if label.tag and label.role in ("max", "mean", "min") else said
    titled = "" if "Unit" in table.headings else table.titled("unit")
    unit = (table.units[at] if at < len(table.units) else "") or (titled if is_unit(titled) else "")
    if unit and not label.unit:
        label = label._replace(unit=read_unit(unit), kind=kind_of(f"{label.tag} {unit}", unit))
    cells = table.sample.texts(at)
    if label.kind == UNKNOWN and label.tag and cells and cell_type(cells[0]) == "text":
        label = label._replace(kind=kind_of(cells[0], label.unit))  # from a row of descriptions under the header
    return Column(at, heading, cells, label, said)


def _find_date_parts(columns: list[Column]) -> None:
    """Year, month and so on in columns of their own. "Tag" may be a day and "min" a minute."""
    whole = [c for c in columns if not c.role and sum(map(is_number, c.filled)) * 2 >= len(c.filled) > 0]
    said = {column.said for column in whole}
    for column in whole:
        word = fold(column.heading)
        if column.said in PARTS and ({"year", "month"} <= said or column.said not in PARTS[:3]):
            column.role = column.said
        elif word == "tag" and "month" in said and "day" not in said:
            column.role = "day"
        elif word in ("min", "mm", "мин") and "hour" in said and "minute" not in said and "max" not in said:
            column.role = "minute"
        elif word == "час":
            column.role = "hour"


def _sort_out_beside_value(columns: list[Column]) -> None:
    """Where one column is plainly the value, "Fault" is a flag on it and a "measurement" of words is no reading."""
    plain = {column.heading for column in columns if column.said in FIGURES and column.filled and column.holds_readings}
    if not plain:
        return
    for column in (column for column in columns if not column.role):
        if fold(column.heading) in FLAGS and all(quality_of_flag(c, column.heading) is not None for c in column.filled):
            column.role = column.said = "quality"
        elif column.said == "value" and not any(map(re.compile(r"\d").search, column.filled)):
            column.role = "" if column.heading in plain else "ignore"


def _role(column: Column) -> str:
    """Blank for a column of words whose heading means nothing to us."""
    said = column.said
    heads_rows = said == "tag" and not column.at and any(":" in cell for cell in column.filled)  # "Tag" over the times
    if column.spelling and (heads_rows or said not in ("ignore", "tag", *FIGURES)):
        return next((role for role in (said, column.label.role) if role in TIMES), "time")
    if (said == "counter" or not (column.heading or column.at)) and column.is_counter:
        return "ignore"
    if said in ("name", "kind", "unit", "quality") and column.has_decimals:  # such as Q, for the quantity of air
        column.label, column.said = column.label._replace(tag=column.label.whole, role=""), ""
        return "value"
    if said in ("tag", "name", "kind", "unit", "quality", *FIGURES):
        return said
    if said in ("warning", "alarm", "zone", "ignore", *PARTS) or column.names_time:
        return "ignore"
    if column.label.role in ("quality", "unit", *FIGURES):
        return column.label.role
    if not column.heading and not column.filled:
        return "ignore"
    return "value" if column.holds_readings else ""


def _find_tag(columns: list[Column], known: dict[str, Known]) -> None:
    """Tells a long table from a wide one where the headings do not."""
    tags = [column for column in columns if column.role == "tag"]
    for column in tags:
        if not column.chosen and _is_needless(column, columns, known):
            column.role = "ignore"
    tags = [column for column in tags if column.role == "tag"]
    if not any(column.role in FIGURES for column in columns):
        for column in tags:  # as in "time,sensor"
            column.role = "value" if column.holds_readings and not column.chosen else column.role
    tags = sorted(
        (c for c in tags if c.role == "tag"),
        key=lambda c: (not c.chosen, known.keys().isdisjoint(c.filled), -len(set(c.cells))),
    )
    for spare in tags[1:]:
        spare.role = "tag" if spare.chosen or _tells_apart(spare, [tags[0]]) else "name"
    if tags:
        return
    times = [column for column in columns if column.role in ("time", "start", *PARTS)]
    figures = [column for column in columns if column.role in FIGURES]
    is_long = any(c.said in FIGURES for c in figures) or (bool(figures) and not any(c.label.tag for c in figures))
    for wanted in ("name", "kind", ""):
        for column in (c for c in columns if c.role == wanted and c.filled and not c.chosen):
            if not wanted and _role_of_words(column) != "ignore":
                continue
            # Beside a single column of numbers, places that take turns are sensors, even if no time repeats.
            takes_turns = bool(wanted) and len(figures) == 1 and len(column.filled) > 1
            if is_long or takes_turns or _times_repeat(column, times):
                column.role = "tag"
                return


def _is_needless(tag: Column, columns: list[Column], known: dict[str, Known]) -> bool:
    """A database's row numbers, or the one station of a table whose headings are tags already."""
    labels = [column.label for column in columns if column.role in FIGURES]
    is_wide = len({label.tag for label in labels}) > 1 and all(label.tag for label in labels)
    if fold(tag.heading) == "id" and tag.is_counter:
        return is_wide or len(tag.cells) > 200 or sum(column.role in ("tag", "name") for column in columns) > 1
    return is_wide and len(tag.filled) < 2 and all(label.tag in known or label.kind == UNKNOWN for label in labels)


def _tells_apart(column: Column, others: list[Column]) -> bool:
    """Whether rows that agree in the other columns differ in this one."""
    keys = list(zip(*(other.cells for other in others), strict=True))
    filled = [(key, fold(cell)) for key, cell in zip(keys, column.cells, strict=False) if cell]
    return len(set(filled)) > len({key for key, _ in filled})


def _times_repeat(column: Column, times: list[Column]) -> bool:
    counts = Counter(zip(*(time.cells for time in times), strict=True))
    return len(counts) * 4 <= len(column.cells) * 3 and _tells_apart(column, times)


def _role_of_words(column: Column) -> str:
    if all((is_unit(cell) and len(cell) > 1) or cell == "%" for cell in column.filled):
        return "unit"
    if all(quality_of_word(cell) is not None for cell in column.filled):
        return "quality"
    return "ignore"


def kinds_share_tags(columns: list[Column]) -> bool:
    """Whether one tag stands for several kinds, as a station that measures three gases does."""
    tags = [column for column in columns if column.role == "tag"]
    kinds = [column for column in columns if column.role == "kind"]
    if not tags or not kinds:
        return False
    rows = zip(zip(*(tag.cells for tag in tags), strict=True), kinds[0].cells, strict=True)
    pairs = {(tag, fold(cell) if kind_of(cell) == UNKNOWN else kind_of(cell)) for tag, cell in set(rows) if cell}
    return len(pairs) > len({tag for tag, _ in pairs})
