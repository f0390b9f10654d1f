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

from apps.datasets.tables import limits, workbook_size
from apps.datasets.tables.table import NotData
from minesafety.archives import open_zip
from minesafety.markup import parse_xml
from minesafety.refusal import Refusal

BUILT_IN_PERCENT_FORMATS = {"9", "10"}
Places = dict[tuple[int, int], str]  # by row and column: "%", a run of zeros to pad to, or an error


def marked_cells(path: Path) -> dict[str, Places]:
    """By the name of the sheet. It refuses a workbook that is past the limits, so it goes before calamine."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    try:
        return _marks_in_xlsx(path) if is_zip else _marks_in_xls(path)
    except (LookupError, ValueError, AssertionError, StopIteration):  # a part is missing, or is not what it should be
        raise Refusal("The workbook is damaged or incomplete. Export it again.") from None


@lru_cache
def _mark(format_code: str) -> str:
    code = re.sub(r'"[^"]*"|\\.', "", format_code)
    return "%" if "%" in code else code if re.fullmatch("00+", code) else ""


def _marks_in_xls(path: Path) -> dict[str, Places]:
    # xlrd would print its warnings among a command's output.
    book = xlrd.open_workbook(
        file_contents=path.read_bytes(), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    limits.check_cells(sum(sheet.nrows * sheet.ncols for sheet in book.sheets()), limits.WORKBOOK_CELLS)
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
    with open_zip(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise NotData("XLSB and ODS files cannot be read. Save the workbook as XLSX or CSV.")
        workbook_size.check_unpacked(archive)
        links = _tree(archive, "xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): str(PurePosixPath("/xl", link.get("Target", "")))[1:] for link in links}
        styles, strings = _marked_styles(archive), workbook_size.string_sizes(archive)
        marked, cells, text = {}, 0, 0
        for sheet in _tree(archive, "xl/workbook.xml").iterfind(".//{*}sheet"):
            xml = archive.read(targets[next(value for key, value in sheet.attrib.items() if key.endswith("}id"))])
            limits.check_cells(cells := cells + workbook_size.cells_spanned(xml), limits.WORKBOOK_CELLS)
            text += workbook_size.text_size(xml, strings)
            limits.check_size("The workbook's text", text, limits.WHOLE_BYTES)
            marked[sheet.attrib["name"]] = _marks_in_sheet(xml, styles)
        return marked


def _tree(archive: zipfile.ZipFile, name: str) -> ElementTree.Element:
    limits.check_size(f"Its part {name}", archive.getinfo(name).file_size, limits.MARKUP_BYTES)
    return parse_xml(archive.read(name))


def _marked_styles(archive: zipfile.ZipFile) -> dict[bytes, str]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _tree(archive, "xl/styles.xml")
    marks = dict.fromkeys(BUILT_IN_PERCENT_FORMATS, "%")
    for form in styles.iterfind("{*}numFmts/{*}numFmt"):
        marks[form.attrib["numFmtId"]] = _mark(form.get("formatCode", ""))
    formats = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {b"%d" % number: marks[form] for number, form in enumerate(formats) if marks.get(form)}


def _marks_in_sheet(xml: bytes, styles: dict[bytes, str]) -> Places:
    places = {}
    if styles or b't="e"' in xml:
        for cell in re.finditer(rb'[<:]c (?=[^>]*\br="([A-Z]+)(\d+)")(?=[^>]*\bs="(\d+)")?([^>]*)>', xml):
            if mark := "#ERROR" if b't="e"' in cell[4] else styles.get(cell[3]):
                places[int(cell[2]) - 1, workbook_size.column_of(cell[1])] = mark
    return places
