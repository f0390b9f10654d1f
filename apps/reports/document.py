"""A report as plain data, from which the page, the PDF and the spreadsheet are all set. Signing freezes this."""

from collections.abc import Sequence
from typing import Any, TypedDict

FORMAT = 1
MOST_ROWS = 100_000  # of one table; the mildest beyond that are only counted
TONES = ("cutoff", "alarm", "warning")  # worst first


class Link(TypedDict):
    """To one of the site's pages. It is no URL, since making one has a worker import every view, for a second."""

    route: str
    pk: int
    query: str


class Cell(TypedDict, total=False):
    text: str
    note: str  # in small print below it
    tone: str  # a level, or "attention"
    flag: str  # something to attend to, beside the text
    link: Link
    is_name: bool  # it names its row, so it is bold
    values: list[Any]  # for its column's cells in the spreadsheet, where they are not just the text


class Column(TypedDict):
    title: str
    width: int  # points; 0 takes a share of what is left
    is_number: bool
    sheet: dict[str, int]  # its headings and their widths in the spreadsheet


class Table(TypedDict):
    title: str
    sheet: str
    columns: list[Column]
    rows: list[list[Cell]]
    total: int  # with the rows that are left out
    empty: str  # what having no rows means; where this is blank, an empty table is not shown
    remark: str


class Document(TypedDict):
    format: int
    site: str
    zone: str
    is_simulated: bool
    title: str
    period: str
    remarks: list[str]
    made: str
    facts: list[Cell]  # each with its label as the note
    tables: list[Table]
    tables_first: int  # how many of them come before the bars and charts
    is_of_an_event: bool
    bars: list[dict[str, Any]]
    across: list[Any]  # the ticks of the charts' time axis
    charts: list[dict[str, Any]]
    about: list[list[str]]  # for the spreadsheet's last sheet


class Endorsement(TypedDict):
    """What is printed with a stored document, and comes after it."""

    number: str
    reason: str
    digest: str
    signatures: list[list[str]]  # name, capacity, account and time


def column(title: str, width: int = 0, sheet: dict[str, int] | None = None, is_number: bool = False) -> Column:
    headings = {title: width // 4 + 4 if width else 50} if sheet is None else sheet
    return {"title": title, "width": width, "is_number": is_number, "sheet": headings}


def number_column(title: str, width: int, sheet: dict[str, int] | None = None) -> Column:
    return column(title, width, sheet, is_number=True)


def table(
    title: str,
    columns: Sequence[Column],
    rows: Sequence[list[Cell]],
    *,
    sheet: str = "",
    total: int = 0,
    empty: str = "",
    remark: str = "",
) -> Table:
    return Table(
        title=title,
        sheet=sheet or title,
        columns=list(columns),
        rows=list(rows),
        total=max(total, len(rows)),
        empty=empty,
        remark=remark,
    )


def moment(time: int | None) -> dict[str, int] | None:
    """Marks milliseconds since 1970 as a time, for the spreadsheet."""
    return None if time is None else {"time": time}


def shortened(whole: Table, most: int) -> Table:
    """With the worst rows, in their order, and without what only the spreadsheet needs."""

    def mildness(index: int) -> int:
        tones = {cell.get("tone") for cell in whole["rows"][index]}
        return next((rank for rank, tone in enumerate(TONES) if tone in tones), len(TONES))

    kept = sorted(sorted(range(len(whole["rows"])), key=mildness)[:most])
    rows: Any = [[{key: cell[key] for key in cell if key != "values"} for cell in whole["rows"][row]] for row in kept]  # type: ignore[literal-required]
    return {**whole, "rows": rows}
