"""Tells rows that are not data, such as totals and page headers, from data that cannot be read."""

import re

from apps.datasets.layouts.values import Form, read_cell
from apps.datasets.tables.header import cell_type
from apps.datasets.tables.plain import TOTALS
from apps.datasets.tables.table import Table, stated_in
from apps.datasets.tables.words import fold, role_of
from minesafety.refusal import Refusal

SUMMARY_WORDS = TOTALS | {"count", "rows", "records", "median", "stddev", "std"}
MARKER = re.compile(r"\$RT_\w+\$")  # WinCC's own rows: the panel stopped, lost its link, or counts its rows


def is_furniture(row: int, cells: list[str], table: Table, figures: list[int], time: str, is_last: bool) -> bool:
    """Whether a row that has no readable time or tag can be passed over with no reading lost."""
    values = [cells[at] for at in figures]
    _check_for_second_header(row, cells, table)
    if any(map(_is_summary, cells)) and cell_type(time) != "time":
        return True
    if any(read_cell(value).form == Form.NUMBER for value in values):
        return is_last and time[:1].isalpha() and not re.search(r"\d", time)
    # A row with the wrong separator is all in its first cell.
    return not time[:1].isdigit() and not any(re.search(r"\d:\d\d\S*[;,\t|].*\d", cell) for cell in cells)


def _is_summary(cell: str) -> bool:
    word = re.split(r"[\s:：(]", cell.strip("# "))[0]
    return bool(MARKER.match(cell)) or fold(word) in SUMMARY_WORDS or role_of(word) in ("max", "mean", "min")


def _check_for_second_header(row: int, cells: list[str], table: Table) -> None:
    """Exports pasted together may list other sensors, whose readings would land under the wrong tags."""
    for role in ("tag", "unit"):
        stated = stated_in([cells], role)
        is_title = sum(map(bool, cells)) <= 2 and not role_of(stated) and stated not in table.headings
        if stated and is_title and stated != table.titled(role) and role not in map(role_of, table.headings):
            raise Refusal(f"Row {row} starts a second table, for “{stated[:80]}”. Save each as its own file or sheet.")
    pairs = [(fold(cell), fold(heading)) for cell, heading in zip(cells, table.headings, strict=True)]
    time_headings = {heading for _, heading in pairs if role_of(heading) == "time"}
    spans = sum(map(bool, cells)) * 2 > sum(map(bool, table.headings)) and "time" not in map(cell_type, cells)
    if spans and time_headings & {cell for cell, _ in pairs} and any(cell not in heading for cell, heading in pairs):
        raise Refusal(f"Row {row} starts a second table with other columns. Save each table as its own file or sheet.")
