"""Spreadsheets: XLSX, XLS, XLSB and ODS, and the web pages that some systems save under the name .xls."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

import python_calamine

from apps.datasets.tables import limits
from apps.datasets.tables.header import table_of_rows
from apps.datasets.tables.table import Table
from minesafety.refusal import Refusal

BUILT_IN_PERCENT_FORMATS = {"9", "10"}
Places = dict[tuple[int, int], str]


def workbook_tables(path: Path, name: str) -> Iterator[Table]:
    limits.check_size("The workbook", path.stat().st_size, limits.WORKBOOK_BYTES)
    marked = _marked_cells(path) if zipfile.is_zipfile(path) else {}
    with path.open("rb") as file:
        workbook = python_calamine.load_workbook(file)
    for about in workbook.sheets_metadata:
        if about.typ != python_calamine.SheetTypeEnum.WorkSheet:
            continue
        sheet = _sheet(workbook, about.name)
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


def _sheet(workbook: python_calamine.CalamineWorkbook, name: str) -> python_calamine.CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except python_calamine.MergedCellsNotSupported:  # in ODS
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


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


def _marked_cells(path: Path) -> dict[str, Places]:
    """By sheet, the cells whose meaning lies in a format or an error, which calamine leaves out.

    Someone who types 1.62% stores 0.0162, and reading that as it stands would hide gas.
    """
    with zipfile.ZipFile(path) as archive:
        limits.check_size("The unpacked workbook", sum(m.file_size for m in archive.infolist()), limits.WORKBOOK_BYTES)
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): str(PurePosixPath("/xl", link.get("Target", "")))[1:] for link in links}
        styles, marked = _marked_styles(archive), {}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            link = next(value for key, value in sheet.attrib.items() if key.endswith("}id"))
            marked[sheet.attrib["name"]] = _marks_in_sheet(archive.read(targets[link]), styles)
        return marked


def _marked_styles(archive: zipfile.ZipFile) -> dict[bytes, str]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    marks = dict.fromkeys(BUILT_IN_PERCENT_FORMATS, "%")
    for form in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = re.sub(r'"[^"]*"|\\.', "", form.get("formatCode", ""))
        if "%" in code or re.fullmatch("00+", code):
            marks[form.attrib["numFmtId"]] = "%" if "%" in code else code
    formats = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {b"%d" % number: marks[form] for number, form in enumerate(formats) if form in marks}


def _marks_in_sheet(xml: bytes, styles: dict[bytes, str]) -> Places:
    if extent := re.search(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', xml[:4096]):
        row, column = _place(extent[1], extent[2])
        if (row + 1) * (column + 1) > limits.WORKBOOK_CELLS:
            raise Refusal(f"A sheet spans more than the limit of {limits.WORKBOOK_CELLS:,} cells. Save it as CSV.")
    places = {}
    if styles or b't="e"' in xml:
        for cell in re.finditer(rb'[<:]c (?=[^>]*\br="([A-Z]+)(\d+)")(?=[^>]*\bs="(\d+)")?([^>]*)>', xml):
            if mark := "#ERROR" if b't="e"' in cell[4] else styles.get(cell[3]):
                places[_place(cell[1], cell[2])] = mark
    return places


def _place(letters: bytes, row: bytes) -> tuple[int, int]:
    return int(row) - 1, sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


class _Cells(HTMLParser):
    """The rows of an HTML table or of Excel's 2003 XML format."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self.inside, self.spanned = False, 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        numbers = {key: min(int(value), limits.COLUMNS) for key, value in attrs if value and value.isdecimal()}
        if tag in ("tr", "row"):
            self.rows.append([])
            self.spanned = 0
        elif tag in ("td", "th", "cell") and self.rows:
            row = self.rows[-1]
            row += [""] * min(max(self.spanned + 1, numbers.get("ss:index", 0) - len(row)), limits.COLUMNS - len(row))
            self.inside, self.spanned = True, numbers.get("colspan", 1) - 1 + numbers.get("ss:mergeacross", 0)

    def handle_endtag(self, tag: str) -> None:
        self.inside &= tag not in ("td", "th", "cell", "tr", "row")

    def handle_data(self, data: str) -> None:
        if self.inside and self.rows[-1]:
            self.rows[-1][-1] += data
