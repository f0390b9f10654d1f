"""Cells that several of a report's tables share. Times are in the current time zone."""

from apps.reports.document import Cell, moment
from apps.sites.templatetags.mine import amount, when


def exactly(seconds: float | None) -> str:
    """Unrounded, as a time over a limit may be checked against the law."""
    if seconds is None:
        return "–"
    if seconds < 60:
        return f"{seconds:g}\N{NO-BREAK SPACE}s"
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest), ("h", "min", "s"), strict=True)
    return " ".join(f"{number}\N{NO-BREAK SPACE}{unit}" for number, unit in parts if number)


def words(text: str) -> Cell:
    return {"text": text}


def counted(count: int, tone: str = "") -> Cell:
    return {"text": f"{count:,}", "tone": tone if count else "", "values": [count]}


def timed(time: int | None) -> Cell:
    return {"text": when(time), "values": [moment(time)]}


def lasting(seconds: float | None) -> Cell:
    """In minutes in the spreadsheet."""
    return {"text": exactly(seconds), "values": [seconds and seconds / 60]}


def measured(value: float | None, unit: str, tone: str = "") -> Cell:
    return {"text": amount(value, unit), "tone": tone, "values": [value]}


def named(tag: str, place: str) -> Cell:
    return {"text": tag, "note": place, "is_name": True, "values": [tag, place]}
