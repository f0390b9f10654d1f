"""Spreadsheets: XLSX and XLS, and the web pages that some systems save under the name .xls."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import python_calamine

from apps.datasets.tables import limits
from apps.datasets.tables.cell_formats import marked_cells
from apps.datasets.tables.header import table_of_rows
from apps.datasets.tables.table import Table


def workbook_tables(path: Path, name: str) -> Iterator[Table]:
    limits.check_size("The workbook", path.stat().st_size, limits.WORKBOOK_BYTES)
    marked = marked_cells(path)
    with path.open("rb") as file:
        workbook = python_calamine.load_workbook(file)
    for about in workbook.sheets_metadata:
        if about.typ != python_calamine.SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
        rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        for (row, column), mark in marked.get(about.name, {}).items():
            if row < len(rows) and column < len(rows[row]):
                rows[row][column] = _as_shown(rows[row][column], mark)
        # A date or tag merged down several rows belongs to each of them.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
            for cells in rows[top + 1 : bottom + 1]:
                cells[left : left + 1] = rows[top][left : left + 1]
        if rows:
            yield table_of_rows(f"{name}: {about.name}" if len(workbook.sheet_names) > 1 else name, rows)


def markup_table(text: str, name: str) -> Table:
    parser = _Cells()
    parser.feed(text)
    return table_of_rows(name, parser.rows)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = f"{cell:.15g}"
        # A fourth decimal tells a true number from typed text such as 1.234, which may mean over a thousand.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, datetime):
        return (cell + timedelta(microseconds=500)).isoformat(" ", "milliseconds")
    return str(cell)


def _as_shown(text: str, mark: str) -> str:
    if mark == "%":
        return _text(float(text) * 100) + "%" if re.fullmatch(r"-?[\d.]+(e-\d+)?", text) else text
    return text.zfill(len(mark)) if mark[0] == "0" and text.isdigit() else text or mark.strip("0")


class _Cells(HTMLParser):
    """The rows of an HTML table or of Excel's 2003 XML format."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self.inside, self.spanned, self.count = False, 0, 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        numbers = {key: min(int(value[:9]), limits.COLUMNS) for key, value in attrs if value and value.isdecimal()}
        if tag in ("tr", "row"):
            self.rows.append([])
            self.spanned = 0
        elif tag in ("td", "th", "cell") and self.rows:
            row = self.rows[-1]
            added = min(max(self.spanned + 1, numbers.get("ss:index", 0) - len(row)), limits.COLUMNS - len(row))
            row += [""] * added
            self.count += added
            limits.check_cells(self.count, limits.WORKBOOK_CELLS)
            self.inside, self.spanned = True, numbers.get("colspan", 1) - 1 + numbers.get("ss:mergeacross", 0)

    def handle_endtag(self, tag: str) -> None:
        self.inside &= tag not in ("td", "th", "cell", "tr", "row")

    def handle_data(self, data: str) -> None:
        if self.inside and self.rows[-1]:
            self.rows[-1][-1] += data
