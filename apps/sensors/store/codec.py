"""A chunk's bytes. Format 1: Parquet, beside an outline of packed records. A small chunk is all outline."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from django.db.models import QuerySet

from apps.sensors.models import Chunk
from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import Readings
from minesafety.bulk import fetch_rows
from minesafety.formats import check_format

FORMAT = 1
FULL = 65_536  # readings: decodes in about a millisecond, and a year at 1 Hz is under 500 rows
SMALL = 128  # below this, Parquet's own headers outweigh what it saves
OUTLINE_BUCKETS = 128
RECORD = np.dtype([("time", "<i8"), ("value", "<f8"), ("quality", "u1")])


def encode(readings: Readings, unit: str, sensor_id: int, source_id: int) -> Chunk:
    """Takes readings that are in order."""
    first, last, small = int(readings.times[0]), int(readings.times[-1]), len(readings) <= SMALL
    width = 0 if small else bucket_width(last - first, OUTLINE_BUCKETS)
    return Chunk(
        sensor_id=sensor_id,
        source_id=source_id,
        first_time=first,
        last_time=last,
        count=len(readings),
        step=usual_step(readings.times),
        unit=unit,
        format=FORMAT,
        outline_width=width,
        outline=pack(readings if small else outline(readings, width)),
        parquet=b"" if small else _to_parquet(readings),
    )


def fetch_readable(rows: QuerySet[Any], *names: str, newest: int = FORMAT) -> list[Any]:
    """These columns of chunks or of the tail, unless any of them has a later format."""
    found = fetch_rows(rows.values_list(*names, "format"))
    check_format(max((row[-1] for row in found), default=0), newest, "A run of stored readings")
    return [row[:-1] for row in found]


def decode(outline: bytes | memoryview, parquet: bytes | memoryview) -> Readings:
    """All of a chunk's readings or, when `parquet` is empty, those in its outline."""
    records = np.frombuffer(outline, RECORD)
    if not len(parquet):
        return from_records(records)
    # An outline has a reading of every quality that occurs. Where all are good, that spares a third of the work.
    names = ["time", "value", "quality"] if records["quality"].any() else ["time", "value"]
    table = pq.ParquetFile(pa.BufferReader(parquet)).read(names, use_threads=False).combine_chunks()
    return Readings.of(*(_to_numpy(table[name], RECORD[name]) for name in names))


def from_records(records: np.ndarray) -> Readings:
    return Readings(records["time"].copy(), records["value"].copy(), records["quality"].copy())


def usual_step(times: np.ndarray) -> int | None:
    stride = len(times) // 500 | 1
    steps = times[1::stride] - times[:-1:stride]
    steps = np.sort(steps[steps > 0])
    return int(steps[(len(steps) - 1) // 2]) if len(steps) else None


def pack(readings: Readings) -> bytes:
    records = np.empty(len(readings), RECORD)
    records["time"], records["value"], records["quality"] = readings.times, readings.values, readings.qualities
    return records.tobytes()


def _to_parquet(readings: Readings) -> bytes:
    columns = [_to_arrow(column) for column in (readings.times, readings.values, readings.qualities)]
    schema = pa.schema(
        [pa.field(name, column.type, nullable=False) for name, column in zip(RECORD.names or (), columns, strict=True)]
    )
    sink = pa.BufferOutputStream()
    pq.write_table(
        pa.Table.from_arrays(columns, schema=schema),
        sink,
        compression="zstd",
        use_dictionary=["value"],
        column_encoding={"time": "DELTA_BINARY_PACKED"},
        write_statistics=False,
        store_schema=False,
    )
    return sink.getvalue().to_pybytes()


# These two go through buffers because `pa.array` and `to_numpy` import pandas, which takes half a second.
def _to_arrow(column: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(column))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), buffers)


def _to_numpy(column: pa.ChunkedArray, dtype: np.dtype) -> np.ndarray:
    [whole] = column.chunks
    return np.frombuffer(whole.buffers()[1], dtype, len(whole), whole.offset * dtype.itemsize)
