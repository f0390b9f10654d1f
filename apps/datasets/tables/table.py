"""A table as every format yields it: a header, then batches of cells."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.datasets.tables.words import clean, role_of
from minesafety.refusal import Refusal

SAMPLE_ROWS = 2_000


class Question(Refusal):
    """The file can be read in more than one way. Setting the mapping's `field` to one of `choices` settles it."""

    def __init__(self, message: str, field: str, choices: dict[str, str]) -> None:
        super().__init__(message)
        self.field, self.choices = field, choices


class NotData(Refusal):
    """A sheet or archive member that holds no table of ours, such as a page of notes."""


@dataclass(frozen=True)
class Batch:
    rows: np.ndarray  # row numbers as a spreadsheet shows them
    columns: list[pa.Array]  # text, except that Parquet keeps its numbers and timestamps, and see `Numeric`
    progress: float = 1.0  # the share of the table read so far
    overfull: dict[int, list[str]] = field(default_factory=dict)  # rows left out for having more cells than the header

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: np.ndarray) -> "Batch":
        columns = [column.take(positions) for column in self.columns]
        return Batch(self.rows[positions], columns, self.progress, self.overfull)

    def spread(self) -> "Batch":
        """The first rows, and as many more from all over."""
        half = SAMPLE_ROWS // 2
        if len(self) <= SAMPLE_ROWS:
            return self
        return self.take(np.r_[:half, np.linspace(half, len(self) - 1, half).astype(int)])

    def texts(self, column: int) -> list[str]:
        return texts_of(self.columns[column])

    def cells(self) -> list[list[str]]:
        return [list(row) for row in zip(*map(self.texts, range(len(self.columns))), strict=True)]


@dataclass
class Numeric:
    """Columns that a table may yield as numbers rather than as text, which is quicker."""

    columns: list[int] = field(default_factory=list)
    decimal: str = "point"


@dataclass
class Table:
    name: str  # the file, then the archive member or sheet
    headings: list[str]
    read: Callable[[], Iterator[Batch]]
    units: list[str] = field(default_factory=list)  # from a row of units under the header
    titles: list[list[str]] = field(default_factory=list)  # the rows above the header
    encoding: str = ""
    separator: str = ""
    numeric: Numeric = field(default_factory=Numeric)
    size: int = 1  # its weight in a progress bar

    def batches(self) -> Iterator[Batch]:
        """The rows under the header, less empty rows and repeats of the header. Each call starts afresh."""
        for batch in self.read():
            idle = np.r_[_rows_equal(batch, [""] * len(self.headings)), _rows_equal(batch, self.headings)]
            yield batch.take(np.delete(np.arange(len(batch)), idle)) if len(idle) else batch

    @cached_property
    def sample(self) -> Batch:
        """Rows spread over the first batch that has any."""
        for batch in self.batches():
            if len(batch) or batch.overfull:
                return batch.spread()
        return batch_of([], [], len(self.headings))

    def titled(self, role: str) -> str:
        """What the rows above the header give for a role, as in "Unit: %LEL"."""
        return stated_in(self.titles, role)

    def heading(self, column: int) -> str:
        return self.headings[column] or f"column {column + 1}"


def stated_in(titles: list[list[str]], role: str) -> str:
    parts = [part for row in titles for cell in row for part in _names_and_values(cell)]
    return next((after for before, after in pairwise(filter(None, parts)) if role_of(before) == role), "")


def _names_and_values(cell: str) -> list[str]:
    """Of a cell such as "Sensor: T1   Unit: %"."""
    name, *rest = re.split("[:：=]", cell, maxsplit=1)
    parts = [name, *(part for text in rest for part in re.split(r"\s([^\s\d:：=]+)[:：=]", text))]
    return [part.strip(" ,;，；") for part in parts]


def as_text(cells: pa.Array) -> pa.Array:
    return cells if cells.type == pa.string() and not cells.null_count else cells.cast(pa.string()).fill_null("")


def distinct(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The different cells, and which of them each row holds. Sensors repeat themselves, so this saves most parsing."""
    encoded = pc.dictionary_encode(cells)
    return encoded.dictionary, encoded.indices.to_numpy()


def texts_of(cells: pa.Array) -> list[str]:
    texts, which = distinct(as_text(cells))
    cleaned = [clean(text) for text in texts.to_pylist()]
    return [cleaned[at] for at in which.tolist()]


def groups(codes: np.ndarray) -> list[np.ndarray]:
    """The positions of each code that occurs, in their first order."""
    if not len(codes):
        return []
    if codes.max() >= 2**16:
        codes = np.unique(codes, return_inverse=True)[1]
    counts = np.bincount(codes)
    # NumPy sorts keys of up to 16 bits by radix, in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    return np.split(order, np.cumsum(counts[counts > 0])[:-1])


def batch_of(numbers: Iterable[int], rows: Iterable[Sequence[str]], width: int, progress: float = 1.0) -> Batch:
    """Short rows are padded. Long ones are set aside, since nobody can tell which of their cells has slipped."""
    kept, overfull = {}, {}
    for number, row in zip(numbers, rows, strict=False):
        if any(cell.strip() for cell in row[width:]):
            overfull[number] = list(row)
        else:
            kept[number] = [*row[:width], *[""] * (width - len(row))]
    columns = list(zip(*kept.values(), strict=True)) or [()] * width
    return Batch(np.array(list(kept), np.int64), [pa.array(c, pa.string()) for c in columns], progress, overfull)


def _rows_equal(batch: Batch, row: list[str]) -> np.ndarray:
    positions = None
    # Numbers first, as they rule out nearly every row at no cost.
    for column, wanted in sorted(zip(batch.columns, row, strict=True), key=lambda pair: pair[0].type == pa.string()):
        cells = column if positions is None else column.take(positions)
        if cells.type == pa.string():
            equal = pc.equal(pc.ascii_trim_whitespace(as_text(cells)), wanted)
        else:
            equal = pc.and_(cells.is_null(), not wanted)
        same = np.flatnonzero(equal.to_numpy(zero_copy_only=False))
        positions = same if positions is None else positions[same]
        if not len(positions):
            break
    return np.array([], int) if positions is None else positions
