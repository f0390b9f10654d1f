"""Delimited text, streamed through Arrow's CSV parser a block at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from apps.datasets.tables import limits
from apps.datasets.tables.header import HEAD_ROWS, cell_type, find_header
from apps.datasets.tables.table import Batch, NotData, Numeric, Table, batch_of
from apps.datasets.tables.units import is_unit
from apps.datasets.tables.words import role_of
from minesafety.refusal import Refusal

ENCODINGS = {
    "utf_8": "Unicode (UTF-8)",
    "utf_16": "Unicode (UTF-16)",
    "utf_16_le": "Unicode (UTF-16, little-endian)",
    "utf_16_be": "Unicode (UTF-16, big-endian)",
    "gb18030": "Chinese (GBK)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
}
NOT_A_TABLE = "This is not a table that can be read. Save it as CSV, XLSX or Parquet."
SEPARATORS = "\t;,|"
# Where no separator divides the rows: runs of spaces, single ones, single ones but for that in a timestamp, and so on.
STAND_INS = (r"  +", r" +", r" +(?! |\d\d?:\d\d|[AP]M\b)", "[，；]")
# A spreadsheet that expected another separator puts each row in one cell, and saves it in quotation marks.
WRAPPED = re.compile(r'(?m)^"((?:[^"\n]|"")*+)"[,;]*$')
FIRST_BLOCK, BLOCK = 1 * limits.MB, 8 * limits.MB
BLOCK_CELLS = 2 * BLOCK
csv.field_size_limit(2 * BLOCK)


@dataclass(frozen=True)
class Dialect:
    separator: str
    stand_in: str = ""
    is_wrapped: bool = False

    def tidy(self, text: str) -> str:
        if self.is_wrapped:
            return WRAPPED.sub(lambda line: line[1].replace('""', '"'), text)
        return re.sub(self.stand_in, self.separator, re.sub(r"(?m)^ +| +$", "", text)) if self.stand_in else text

    def rows(self, text: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True)


def find_encoding(path: Path) -> str:
    matches = charset_normalizer.from_bytes(_telling_bytes(path), cp_isolation=list(ENCODINGS), threshold=1)
    if not matches:
        raise NotData(NOT_A_TABLE)
    # A lone “°F” is also a valid Chinese character, so of the library's candidates we take one that spells our terms.
    return max(matches, key=lambda match: (match.encoding == "utf_8", _count_terms(str(match)))).encoding


def _count_terms(text: str) -> int:
    words = set(re.findall(r"[^\s,;|\"()\[\]]+", text[:4096]))
    return sum(is_unit(word) or bool(role_of(word)) for word in words if word.isprintable() and not word.isascii())


def open_text(path: Path, encoding: str) -> TextIO:
    # A damaged byte spoils one cell, which is then reported like any other unreadable cell.
    return path.open(encoding="utf_8_sig" if encoding == "utf_8" else encoding, errors="replace")


def text_table(path: Path, name: str, encoding: str) -> Table:
    with open_text(path, encoding) as file:
        head = "".join(islice(io.StringIO(_block(file, FIRST_BLOCK // 4)), HEAD_ROWS))
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", head)) > len(head) / 50 + 2:
        raise NotData(NOT_A_TABLE)
    dialect = _find_dialect(head)
    header = find_header(list(dialect.rows(dialect.tidy(head))))
    numeric = Numeric()
    read = partial(_batches, path, encoding, dialect, header.rows, len(header.headings), numeric)
    table = header.table(name, read, path.stat().st_size)
    table.encoding, table.separator, table.numeric = encoding, dialect.separator, numeric
    return table


def _telling_bytes(path: Path) -> bytes:
    """The lines that differ between encodings. The first may lie far down, as when a sensor first reports 断线."""
    with path.open("rb") as file:
        start = file.read(4096)
        if b"\0\0" not in start and start.count(0) > len(start) / 8:
            return start  # 16-bit text cannot be cut at its line ends
        file.seek(0)
        while block := file.read(limits.MB) + file.readline(limits.MB):
            if not block.isascii():
                return b"\n".join(islice((line for line in block.splitlines() if not line.isascii()), 200))
    return b""


def _find_dialect(head: str) -> Dialect:
    if stated := re.match(r'"?sep=(.)', head, re.IGNORECASE):
        return Dialect(stated[1] if stated[1] in SEPARATORS + ": " else ",")
    head = re.sub(r"\A(# \w+:.*\n)+(?=.)", "", head)  # or the spaces in "# Exported: ..." could outvote a few rows

    @cache
    def fit(dialect: Dialect) -> tuple[int, int]:
        rows = [row for row in dialect.rows(dialect.tidy(head)) if len(row) > 1]
        # The wrong separator leaves cells such as "42;0", which are neither numbers nor times.
        data = sum(cell_type(cell.strip()) in ("time", "number") for row in rows[-40:] for cell in row[:40])
        alike = max(Counter(map(len, rows)).values(), default=0)
        return (alike, data) if dialect.stand_in else (data, alike)

    best = max(map(Dialect, SEPARATORS), key=fit)
    if fit(best)[0]:
        return best
    wrapped = max((Dialect(separator, is_wrapped=True) for separator in SEPARATORS), key=fit)
    if fit(wrapped)[0]:
        return wrapped
    spaced = max((Dialect("\t", stand_in) for stand_in in STAND_INS), key=fit)
    return spaced if all(fit(spaced)) and fit(spaced)[0] > fit(best)[1] else best


def _block(file: TextIO, size: int) -> str:
    """Whole rows, of about `size` characters in all."""
    block = file.read(size)
    rest = file.readline(limits.LINE_CHARACTERS)
    if len(rest) == limits.LINE_CHARACTERS:
        raise Refusal(f"A line is longer than the limit of {limits.LINE_CHARACTERS:,} characters.")
    if '"' in block:
        quotes = block.count('"') + rest.count('"')
        for _ in range(100):  # to the end of a quoted cell that has line breaks in it
            if quotes % 2:
                rest += (line := file.readline(limits.LINE_CHARACTERS))
                quotes += line.count('"')
    return block + rest


def _batches(path: Path, encoding: str, dialect: Dialect, skip: int, width: int, numeric: Numeric) -> Iterator[Batch]:
    size, next_row = path.stat().st_size, skip + 1
    with open_text(path, encoding) as file:
        block = dialect.tidy(_block(file, FIRST_BLOCK))
        lines = io.StringIO(block)
        for _ in islice(csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True), skip):
            pass
        block = lines.read()
        while block and width:
            for part in _parts(block, width):
                parse = partial(_parse, part, dialect, width, next_row, file.buffer.tell() / size)
                try:
                    batch = parse(numeric)
                except pa.ArrowInvalid:  # a word among the numbers, and more are likely to follow
                    batch = parse(numeric := Numeric())
                next_row += len(batch) + len(batch.overfull)
                yield batch
            block = dialect.tidy(_block(file, BLOCK))


def _parts(block: str, width: int) -> Iterator[str]:
    """Short and empty rows are padded to the header's width, so a block of them can outgrow the memory."""
    if block.count("\n") * width <= BLOCK_CELLS:
        return iter([block])
    return iter(partial(_block, io.StringIO(block), BLOCK_CELLS // width), "")


def _parse(block: str, dialect: Dialect, width: int, first_row: int, progress: float, numeric: Numeric) -> Batch:
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[first_row + row.number - 1] = next(dialect.rows(row.text), [])
        return "skip"

    data, names = block.encode(), [str(column) for column in range(width)]
    types = dict.fromkeys(names, pa.string()) | {names[column]: pa.float64() for column in numeric.columns}
    mark = "," if numeric.decimal == "comma" else "."
    parsed = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # On one thread Arrow knows the numbers of the rows that it sets aside.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False, invalid_row_handler=set_aside),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], decimal_point=mark, check_utf8=False),
    )
    count = parsed.num_rows + len(ragged)
    if '"' in block and count < block.count("\n"):
        _check_quotes(block, dialect, width, first_row)
    rows = np.delete(np.arange(count), np.array(list(ragged), int) - first_row) + first_row
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in parsed.columns]
    if not ragged:
        return Batch(rows, columns, progress)
    if numeric.columns:
        return _parse(block, dialect, width, first_row, progress, Numeric())
    mended = batch_of(ragged, ragged.values(), width)
    rows = np.r_[rows, mended.rows]
    columns = [pa.concat_arrays(pair) for pair in zip(columns, mended.columns, strict=True)]
    return Batch(rows, columns, progress, mended.overfull).take(np.argsort(rows))


def _check_quotes(block: str, dialect: Dialect, width: int, first_row: int) -> None:
    """A stray quotation mark would swallow the rows after it, readings and all."""
    for number, row in enumerate(dialect.rows(block), first_row):
        for line in (line for cell in row for line in cell.split("\n")[1:]):
            cells = line.split(dialect.separator)
            if len(cells) >= min(width, 3) and {"time", "number"} & {cell_type(cell.strip()) for cell in cells}:
                raise Refusal(f"Row {number} opens a quotation mark and does not close it.")
