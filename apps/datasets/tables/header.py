"""Finds the header among a table's first rows, under any title and above any row of units."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, zip_longest

from apps.datasets.tables import limits
from apps.datasets.tables.numbers import is_number
from apps.datasets.tables.spellings import spelling_in
from apps.datasets.tables.table import Batch, Table, batch_of
from apps.datasets.tables.units import is_unit, unbracketed
from apps.datasets.tables.words import clean, role_of
from minesafety.refusal import Refusal

HEAD_ROWS = 200
BATCH_CELLS = 500_000
SUBHEADINGS = ("max", "mean", "min", "max_time", "min_time", "value", "quality")
FORMAT_HINT = re.compile(r"[-–—=_ ]*|.*(yy|hh|jj|rr|гг).*|m?s|h|(?-i:TS|RN)|utc|text|string|n/?a", re.IGNORECASE)
Row = Sequence[str]


@dataclass
class Header:
    headings: list[str]
    units: list[str]
    titles: list[list[str]]
    rows: int  # how many rows lie above the data

    def table(self, name: str, read: Callable[[], Iterator[Batch]], size: int) -> Table:
        return Table(name, self.headings, read, self.units, self.titles, size=size)


@lru_cache(maxsize=10_000)
def cell_type(cell: str) -> str:
    """Either time, number or text, or blank for an empty cell."""
    if not cell:
        return ""
    if is_number(cell) and not re.fullmatch(r"1\d{9}(\d{3})*([.,]\d+)?|[34]\d{4}[.,]\d{4,}|20\d{12}", cell):
        return "number"
    return "time" if spelling_in(cell) else "text"


def find_header(head: Sequence[Row]) -> Header:
    rows = [[clean(cell) for cell in row] for row in head]
    if max(map(len, rows), default=0) > limits.COLUMNS:
        raise Refusal(f"The table has more than the limit of {limits.COLUMNS:,} columns.")
    types = [tuple(map(cell_type, row)) for row in rows]
    usual = _usual_types(types)
    above = range(types.index(usual) if usual else len(rows))
    candidates = [at for at in above if any(rows[at]) and not _is_data(types[at], usual)]
    if usual and _known_words(rows[len(above)]) and "time" not in usual:
        candidates.append(len(above))  # a header of numeric tags, with no rows under it
    if not candidates:
        return Header([""] * len(usual), [], [], 0)
    at = max(candidates, key=lambda at: _score(rows[at], len(usual)))
    headings, first, end = rows[at], at, at + 1
    if at - 1 in candidates and _are_two_tiers(rows[at - 1], headings):
        headings, first = _join_tiers(rows[at - 1], headings), at - 1
    elif end in candidates and _are_two_tiers(headings, rows[end]):
        headings, end = _join_tiers(headings, rows[end]), end + 1
    elif at - 1 in candidates and _filled(rows[at - 1]) > 1:
        headings = [lower or upper for upper, lower in zip(rows[at - 1] + headings, headings, strict=False)]
    units = _find_units(rows, [below for below in candidates if below >= end], first)
    while end in candidates and _is_units(rows[end]):
        end += 1
    # Cells beyond the header get columns of their own only if they are empty, as after a trailing separator.
    width = max(len(headings), 0 if any(usual[len(headings) :]) else len(usual))
    return Header(_padded(headings, width), _padded(units, width), rows[:first], end)


def table_of_rows(name: str, rows: Sequence[Row]) -> Table:
    """For formats that are read whole."""
    header = find_header(rows[:HEAD_ROWS])
    width = len(header.headings)
    step = BATCH_CELLS // max(width, 1)

    def read() -> Iterator[Batch]:
        for start in range(header.rows, len(rows), step):
            end = min(start + step, len(rows))
            yield batch_of(range(start + 1, end + 1), rows[start:end], width, end / len(rows))

    return header.table(name, read, size=6 * width * len(rows))


def _usual_types(types: list[tuple[str, ...]]) -> tuple[str, ...]:
    """The pattern of a typical row of data."""
    data = [row for row in types if _filled(row) > 1 and {"time", "number"} & set(row)]
    dated = [row for row in data if "time" in row and "number" in row]
    counts = Counter(reversed(dated if len(dated) * 10 >= len(data) else data))
    return max(counts, key=lambda row: counts[row] * _filled(row) ** 2, default=())


def _is_data(types: tuple[str, ...], usual: tuple[str, ...]) -> bool:
    key = "time" if "time" in usual else "number"
    found = [actual for actual, expected in zip(types, usual, strict=False) if expected == key]
    return found.count(key) > found.count("text")


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _known_words(row: Row) -> int:
    return len({role_of(cell) for cell in row} - {""})


def _score(row: Row, width: int) -> tuple[bool, bool, int]:
    """A header spans the table, which "Date: ..." in a title does not, and uses words that we know."""
    spans = _filled(row) * 2 >= width and _filled(row) > 1 and "time" not in map(cell_type, row)
    return not _is_units(row), spans, min(_filled(row), width) + 2 * _known_words(row)


def _is_units(row: Row) -> bool:
    cells = [unbracketed(cell) for cell in row]
    idle = [FORMAT_HINT.fullmatch(cell) or role_of(cell) == "unit" for cell in cells]
    others = [cell for cell, is_idle in zip(cells, idle, strict=True) if not is_idle]
    units = sum(map(is_unit, others))
    return units == len(others) or (units * 2 > len(others) and not _known_words(others))


def _find_units(rows: list[list[str]], below: list[int], first: int) -> list[str]:
    """A row of units lies under the header, perhaps after a row of descriptions, or just above it."""
    for at in [*below[:3], *([first - 1] if first else [])]:
        if _is_units(rows[at]) and any(is_unit(unbracketed(cell)) for cell in rows[at]):
            cells = map(unbracketed, rows[at])
            return ["" if FORMAT_HINT.fullmatch(cell) or role_of(cell) == "unit" else cell for cell in cells]
    return []


def _are_two_tiers(upper: Row, lower: Row) -> bool:
    """Whether the lower row only says which figure of the sensor named above it a column holds."""
    names = [cell for cell in lower if cell]
    if _is_units(lower) or "tag" in map(role_of, [*lower, *upper]) or not any(upper[1:]) or re.match(r"#\w", upper[0]):
        return False
    if len(set(names)) < len(names):
        return True
    return sum(role_of(name) in SUBHEADINGS for name in names) > 1 and _filled(upper) < len(lower)


def _join_tiers(upper: Row, lower: Row) -> list[str]:
    spread: Iterator[str] = accumulate(_padded(upper, len(lower)), lambda last, cell: cell or last)
    joined = []
    for own, over, under in zip_longest(upper, spread, lower, fillvalue=""):
        if not under or under == over:
            joined.append(own)
        else:
            joined.append(under if role_of(under) == "time" or role_of(over) == "time" else f"{over} {under}".strip())
    return joined


def _padded(row: Row, width: int) -> list[str]:
    return [*row[:width], *[""] * (width - len(row))]
