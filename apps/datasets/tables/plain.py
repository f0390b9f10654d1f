"""A small table with known columns, read whole: the sensor register, labelled curves and the like."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from apps.datasets.tables import limits
from apps.datasets.tables.files import naming, open_tables
from apps.datasets.tables.header import cell_type
from apps.datasets.tables.moments import read_moments, shown_order
from apps.datasets.tables.numbers import find_decimal_mark, is_number, plain_numbers, to_number
from apps.datasets.tables.table import Batch, Table, as_text, distinct, texts_of
from apps.datasets.tables.words import BRACKETS, clean, fold, role_of
from apps.datasets.tables.zones import find_zone, plausible, to_utc
from minesafety.refusal import Refusal

TOTALS = {
    "total",
    "totals",
    "grandtotal",
    "subtotal",
    "sum",
    "合计",
    "总计",
    "小计",
    "razem",
    "suma",
    "summe",
    "gesamt",
}
TOTALS |= {"итого", "всего"}


def find_column(table: Table, name: str) -> int | None:
    """The column with this heading in any letter case, or else with the same meaning in any language."""
    headings = [fold(BRACKETS.sub("", heading)) for heading in table.headings]
    if fold(name) in headings:
        return headings.index(fold(name))
    roles = [role_of(heading) for heading in table.headings]
    return roles.index(role_of(name)) if role_of(name) and role_of(name) in roles else None


class PlainTable:
    """Every refusal names the file, row, column and value."""

    def __init__(self, table: Table) -> None:
        self.table = table
        with naming(table.name):
            limits.check_size("The table", table.size, limits.WHOLE_BYTES)
            batches, cells_read = [], 0
            for batch in table.batches():
                batches.append(batch)
                limits.check_cells(cells_read := cells_read + len(batch) * len(batch.columns), limits.WHOLE_CELLS)
            for number, cells in (row for batch in batches for row in batch.overfull.items()):
                raise Refusal(f"Row {number} has {len(cells)} cells, but the header has {len(table.headings)}.")
            if not any(map(len, batches)):
                raise Refusal("There are no rows under the header.")
        columns = [pa.concat_arrays(parts) for parts in zip(*(batch.columns for batch in batches), strict=True)]
        self.batch = _without_footer(Batch(np.concatenate([batch.rows for batch in batches]), columns))

    def __len__(self) -> int:
        return len(self.batch)

    def has(self, name: str) -> bool:
        return find_column(self.table, name) is not None

    def texts(self, name: str) -> np.ndarray:
        return np.array(texts_of(self._cells(name)), object)

    def numbers(self, name: str, *, allow_blank: bool = False, decimal: str = "") -> np.ndarray:
        """Blank cells, where allowed, are NaN."""
        texts, which = distinct(as_text(self._cells(name)))
        with naming(self.table.name):
            decimal = decimal or self.decimal_mark()
            numbers = plain_numbers(texts, decimal)
            for at in np.flatnonzero(np.isnan(numbers)):
                text = clean(texts[at].as_py())
                numbers[at] = to_number(text, decimal)
                if not np.isfinite(numbers[at]) and (text or not allow_blank):
                    raise self.refusal(int(np.argmax(which == at)), name, "is not a number")
        return numbers[which]

    def seconds(self, name: str, *, timezone: str = "UTC", date_order: str = "", decimal: str = "") -> np.ndarray:
        """Numbers as they stand, timestamps as seconds since 1970, and times of day as seconds since midnight."""
        cells = self._cells(name)
        if cell_type(clean(as_text(cells[:1])[0].as_py())) == "number":
            return self.numbers(name, decimal=decimal)
        with naming(self.table.name):
            moments = read_moments(cells, date_order or shown_order(cells))
        readable = plausible(moments) if moments.dated.any() else moments.valid
        if not readable.all():
            raise self.refusal(int(np.argmin(readable)), name, "is not a time")
        return to_utc(moments, find_zone(timezone))[0] / 1000

    def decimal_mark(self) -> str:
        cells = {cell for row in self.batch.spread().cells() for cell in row}
        return find_decimal_mark(filter(is_number, cells), self.table.separator)

    def refusal(self, position: int, name: str, complaint: str) -> Refusal:
        where = f"{self.table.name}: Row {self.batch.rows[position]}, column “{name}”"
        return Refusal(f"{where}: “{self.texts(name)[position][:80]}” {complaint}.")

    def _cells(self, name: str) -> pa.Array:
        column = find_column(self.table, name)
        if column is None:
            found = ", ".join(filter(None, self.table.headings))[:200] or "none"
            raise Refusal(f"{self.table.name}: There is no column “{name}”. Its columns are: {found}.")
        return self.batch.columns[column]


def read_plain(path: Path, columns: Sequence[str], *, name: str = "", encoding: str = "") -> PlainTable:
    """The first sheet or archive member that has all these columns."""
    with open_tables(path, name, encoding) as contents:
        table = max(contents.tables, key=lambda table: sum(find_column(table, c) is not None for c in columns))
        plain = PlainTable(table)
    for column in columns:
        plain._cells(column)
    return plain


def _without_footer(batch: Batch) -> Batch:
    """Drops a closing totals row, and closing lines of prose under a table of several columns."""
    tail = batch.take(np.arange(max(len(batch) - 10, 1), len(batch))).cells()
    end = len(batch)
    for row in reversed(tail):
        filled = [cell for cell in row if cell]
        is_prose = len(filled) == 1 and len(row) > 2 and (" " in filled[0] or not fold(filled[0]))
        if filled and not is_prose and fold(filled[0]) not in TOTALS:
            break
        end -= 1
    return batch.take(np.arange(end))
