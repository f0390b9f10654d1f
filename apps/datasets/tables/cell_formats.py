"""Cells whose meaning lies in a number format or an error, both of which calamine leaves out.

Someone who types 1.62% stores 0.0162, and reading that as it stands would hide gas.
"""

import io
import re
import zipfile
from functools import lru_cache
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import xlrd

from apps.datasets.tables import limits
from apps.datasets.tables.table import NotData
from minesafety.refusal import Refusal

BUILT_IN_PERCENT_FORMATS = {"9", "10"}
Places = dict[tuple[int, int], str]  # by row and column: "%", a run of zeros to pad to, or an error


def marked_cells(path: Path) -> dict[str, Places]:
    """By the name of the sheet."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    return _marks_in_xlsx(path) if is_zip else _marks_in_xls(path)


@lru_cache
def _mark(format_code: str) -> str:
    code = re.sub(r'"[^"]*"|\\.', "", format_code)
    return "%" if "%" in code else code if re.fullmatch("00+", code) else ""


def _marks_in_xls(path: Path) -> dict[str, Places]:
    # xlrd would print its warnings among a command's output.
    book = xlrd.open_workbook(file_contents=path.read_bytes(), formatting_info=True, logfile=io.StringIO())
    styles = [_mark(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    marked: dict[str, Places] = {}
    for sheet in book.sheets():
        marked[sheet.name] = {
            (row, column): mark
            for row, cells in enumerate(sheet.get_rows())
            for column, cell in enumerate(cells)
            if (mark := "#ERROR" if cell.ctype == xlrd.XL_CELL_ERROR else styles[cell.xf_index])
        }
    return marked


def _marks_in_xlsx(path: Path) -> dict[str, Places]:
    with zipfile.ZipFile(path) as archive:
        limits.check_size("The unpacked workbook", sum(m.file_size for m in archive.infolist()), limits.WORKBOOK_BYTES)
        if "xl/workbook.xml" not in archive.namelist():
            raise NotData("XLSB and ODS files cannot be read. Save the workbook as XLSX or CSV.")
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
        marks[form.attrib["numFmtId"]] = _mark(form.get("formatCode", ""))
    formats = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {b"%d" % number: marks[form] for number, form in enumerate(formats) if marks.get(form)}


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
