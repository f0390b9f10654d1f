"""A document as XLSX: numbers and times as such, and users' text always as text."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any
from zoneinfo import ZoneInfo

import xlsxwriter

from apps.reports.document import Document, Endorsement
from apps.sensors.readings import from_ms
from apps.sites.templatetags.mine import which_pass

TIME = "yyyy-mm-dd hh:mm:ss"
OPTIONS = {
    "in_memory": True,  # quicker than its temporary files, which it leaves behind when it fails
    "remove_timezone": True,
    "default_date_format": TIME,
    "nan_inf_to_errors": True,
}


def write(document: Document, endorsement: Endorsement | None, warn: Callable[[str], None]) -> bytes:
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, OPTIONS) as book:
        for table in document["tables"]:
            if table["rows"] or table["empty"]:
                headings = {name: width for column in table["columns"] for name, width in column["sheet"].items()}
                rows = (
                    [value for cell in row for value in cell.get("values", [cell["text"]])] for row in table["rows"]
                )
                _sheet(book, document, table["sheet"], headings, rows)
        _sheet(book, document, "About", {"Item": 26, "Value": 110}, _about(document, endorsement))
    return output.getvalue()


def _sheet(book: Any, document: Document, name: str, headings: dict[str, int], rows: Iterable[Sequence[Any]]) -> None:
    sheet, zone = book.add_worksheet(name + " (simulated)" * document["is_simulated"]), ZoneInfo(document["zone"])
    heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 1, "valign": "top"})
    wrapped = book.add_format({"text_wrap": True, "align": "left"}) if name == "About" else None
    for column, width in enumerate(headings.values()):
        sheet.set_column(column, column, width, wrapped)
    sheet.write_row(0, 0, headings, heading)
    sheet.freeze_panes(1, 1)
    last = 0
    for last, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                sheet.write_string(last, column, cell)  # `write` would take "=..." and "{=...}" for formulas
            elif isinstance(cell, dict):
                mark = which_pass(local := from_ms(cell["time"]).astimezone(zone))
                form = book.add_format({"num_format": f'{TIME}"{mark}"', "shrink": True}) if mark else None
                sheet.write_datetime(last, column, local, form)
            elif cell is not None:
                sheet.write(last, column, cell)
    sheet.autofilter(0, 0, last, len(headings) - 1)


def _about(document: Document, endorsement: Endorsement | None) -> Iterator[Sequence[str]]:
    yield "Site", document["site"]
    yield "Report", document["title"]
    yield "Data", "Simulated. This is not a real mine." if document["is_simulated"] else "As stored for this site."
    yield from document["about"]
    yield from (("Remark", remark) for remark in document["remarks"])
    yield from ((fact["note"], fact["text"]) for fact in document["facts"])
    for table in document["tables"]:
        if table["total"] > len(table["rows"]):
            yield table["sheet"], f"Only the worst {len(table['rows']):,} of {table['total']:,} are listed."
        if table["remark"] and table["rows"]:
            yield table["sheet"], table["remark"]
    if endorsement:
        yield "Number", ". ".join(filter(None, [endorsement["number"], endorsement["reason"]]))
        yield "SHA-256 of the content", endorsement["digest"]
        signed = [", ".join(filter(None, signature)) for signature in endorsement["signatures"]]
        yield from (("Signed by", words) for words in signed or ["Nobody. This is a draft."])
