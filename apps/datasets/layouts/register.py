"""The sensor register: `tag,name,kind,unit,warning,alarm` in any language, or a Chinese CDDY file."""

import math
from typing import Any, NamedTuple

import numpy as np

from apps.datasets.layouts.labels import kind_of, read_label
from apps.datasets.layouts.values import SWITCH, Form, read_cell
from apps.datasets.tables.chinese import FIELDS
from apps.datasets.tables.header import cell_type
from apps.datasets.tables.plain import PlainTable, find_column
from apps.datasets.tables.table import Table
from apps.datasets.tables.units import read_unit
from apps.datasets.tables.words import fold, role_of
from apps.sensors.kinds import KINDS, UNKNOWN, can_convert, convert

LEVELS = ("warning", "alarm", "cutoff", "restore", "ambient")
COLUMNS = ("tag", "name", "kind", "unit", *LEVELS, "preset", "falling", "hold_seconds")
BLANKS = ("", "-", "--", "–", "/", "n/a", "none", "null", "无")
# Sensor types in CDDY files, which give a code in place of a name. Only the unit can settle the others.
CDDY_TYPES = {"0001": "methane"}
FALLING = {"falling": True, "low": True, "below": True, "rising": False, "high": False, "above": False}
FALLING |= {word: bool(value) for word, value in SWITCH.items()} | {"1": True, "0": False}


class Entry(NamedTuple):
    where: str  # the file and row, for messages
    tag: str
    fields: dict[str, Any]  # without the blank cells, which change nothing
    odd_kind: str  # a kind that we do not know

    @property
    def likely_kind(self) -> str:
        """For a sensor whose kind is stated nowhere."""
        return (
            UNKNOWN
            if self.odd_kind
            else kind_of(f"{self.tag} {self.fields.get('name', '')}", self.fields.get("unit", ""))
        )


def is_register(table: Table) -> bool:
    roles = set(map(role_of, table.headings))
    if _is_cddy(table) or "tag" not in roles or "value" in roles or not roles & set(COLUMNS[1:]):
        return _is_cddy(table)
    first_rows = table.sample.take(np.arange(min(len(table.sample), 5))).cells()
    if "year" not in roles and not any(cell_type(cell) == "time" for row in first_rows for cell in row):
        return True
    # With times in it, it may be readings that have an alarm flag. A register lists each sensor once, with its kind.
    tags = table.sample.texts(find_column(table, "tag") or 0)
    return {"kind", "alarm"} <= roles and len(set(tags)) == len(tags)


def unused_headings(table: Table) -> list[str]:
    used = {find_column(table, name) for name in COLUMNS}
    return (
        [] if _is_cddy(table) else [heading for at, heading in enumerate(table.headings) if heading and at not in used]
    )


def read_register(table: Table, decimal: str) -> list[Entry]:
    rows = PlainTable(table)
    decimal = decimal or rows.decimal_mark()
    names = list(COLUMNS)
    names += ["high alarm", "high cut", "low alarm", "low cut", "value type"] if _is_cddy(table) else []
    names += ["high restore", "low restore"] if _is_cddy(table) else []
    columns = {name: rows.texts(name) for name in names if rows.has(name)}
    entries: dict[str, Entry] = {}
    for at, number in enumerate(rows.batch.rows):
        cells = {name: texts[at] for name, texts in columns.items() if texts[at].casefold() not in BLANKS}
        if "tag" not in cells:
            raise rows.refusal(at, "tag", "is empty, and every sensor needs a tag")
        row = _Row(rows, at, cells, decimal)
        fields = row.cddy() if _is_cddy(table) else row.fields()
        is_odd = fields.get("kind") == UNKNOWN and fold(cells["kind"]) != UNKNOWN
        entry = Entry(f"{table.name}: Row {number}", cells["tag"], fields, cells["kind"] if is_odd else "")
        if entries.get(entry.tag, entry).fields != entry.fields and not _is_cddy(table):
            raise rows.refusal(at, "tag", "is listed twice, with different details")
        entries[entry.tag] = entry
    return list(entries.values())


def _is_cddy(table: Table) -> bool:
    return table.headings == FIELDS["CDDY"].split(";")


class _Row:
    def __init__(self, rows: PlainTable, at: int, cells: dict[str, str], decimal: str) -> None:
        self.rows, self.at, self.cells, self.decimal = rows, at, cells, decimal
        self.found: dict[str, Any] = {name: cells[name] for name in ("name",) if name in cells}
        if unit := read_unit(cells.get("unit", "")):
            self.found["unit"] = unit

    def fields(self) -> dict[str, Any]:
        if "kind" in self.cells:
            self.found["kind"] = kind_of(self.cells["kind"])
        self.found |= {level: self._limit(level) for level in LEVELS if level in self.cells}
        if "preset" in self.cells:
            self.found["preset"] = self.cells["preset"].casefold()
        if "hold_seconds" in self.cells:
            self.found["hold_seconds"] = round(self._limit("hold_seconds"))
        if "falling" in self.cells:
            if fold(self.cells["falling"]) not in FALLING:
                raise self.rows.refusal(self.at, "falling", "is neither yes nor no")
            self.found["falling"] = FALLING[fold(self.cells["falling"])]
        return self.found

    def cddy(self) -> dict[str, Any]:
        """The system's alarm level becomes ours, or its cut-off level where that is stricter or stands alone."""
        type_, unit = self.cells.get("kind", ""), self.cells.get("unit", "")
        clues = (kind_of(type_), kind_of(unit, unit), CDDY_TYPES.get(type_), kind_of(self.cells.get("name", ""), unit))
        kind = next((kind for kind in clues if kind and kind != UNKNOWN), UNKNOWN)
        if self.cells.get("value type") == "KG":
            return self.found | {"kind": "state"}
        if kind != UNKNOWN:
            self.found["kind"] = kind
        side, strictest = ("low", max) if KINDS[kind].falling else ("high", min)
        # Unused limits are written as 0 or -0.01.
        levels = [self._limit(name) for name in (f"{side} alarm", f"{side} cut") if name in self.cells]
        if levels := [level for level in levels if level > 0]:
            self.found |= {"warning": None, "alarm": strictest(levels)}  # None drops only a default warning
        cut, restore = (self._limit(name) if name in self.cells else 0 for name in (f"{side} cut", f"{side} restore"))
        if cut > 0:
            self.found |= {"cutoff": cut, "restore": strictest(cut, restore) if restore > 0 else None}
        return self.found

    def _limit(self, name: str) -> float:
        cell = read_cell(self.cells[name].lstrip("<>=≤≥ "), self.decimal)
        if cell.form != Form.NUMBER or not math.isfinite(cell.value):
            raise self.rows.refusal(self.at, name, "is not a number")
        stated = cell.unit or read_label(self.rows.table.headings[find_column(self.rows.table, name) or 0]).unit
        if not stated or name == "hold_seconds":
            return cell.value
        kind, unit = self.found.get("kind", UNKNOWN), self.found.setdefault("unit", stated)
        if (stated, unit) == ("%", "%LEL"):
            return cell.value
        if not can_convert(kind, stated, unit):
            raise self.rows.refusal(self.at, name, f"is in {stated}, but the sensor is in {unit}")
        return convert(cell.value, kind, stated, unit)
