"""Parquet files, streamed with their numbers and timestamps left as they are."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from apps.datasets.tables import limits
from apps.datasets.tables.table import Batch, Table, as_text
from apps.datasets.tables.words import clean
from minesafety.refusal import Refusal

BATCH_CELLS = 1_500_000


def parquet_table(path: Path, name: str) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        count, groups = file.metadata.num_rows, map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_size("The unpacked table", sum(group.total_byte_size for group in groups), limits.UNPACKED_BYTES)
    if len(names) > limits.COLUMNS:
        raise Refusal(f"The table has more than the limit of {limits.COLUMNS:,} columns.")
    limits.check_size("The unpacked table", 4 * count * len(names), limits.UNPACKED_BYTES)

    def read() -> Iterator[Batch]:
        done = 0
        with pyarrow.parquet.ParquetFile(path, read_dictionary=names) as file:
            for batch in file.iter_batches(BATCH_CELLS // max(len(names), 1), columns=names):
                limits.check_size("The table's text", sum(map(_text_size, batch.columns)), limits.WHOLE_BYTES)
                rows = np.arange(done, done := done + len(batch)) + 1
                yield Batch(rows, [_cells(column) for column in batch.columns], done / count)

    headings = ["" if name.startswith("__index_level_") else clean(name) for name in names]
    return Table(name, headings, read, size=6 * count * len(names))


def _text_size(column: pa.Array) -> int:
    """Text that the file holds once is copied into each cell that shows it."""
    if not pa.types.is_dictionary(column.type):
        return 0
    return pc.sum(pc.binary_length(column.dictionary).take(column.indices), min_count=0).as_py()


def _cells(column: pa.Array) -> pa.Array:
    # 32-bit floats go by way of text: widened directly, 1.3 becomes 1.29999995 and slips under a limit of 1.3.
    return column if column.type == pa.float64() or pa.types.is_timestamp(column.type) else as_text(column)
