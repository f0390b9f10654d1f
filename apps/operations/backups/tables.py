"""A table's rows as an Arrow stream that says nothing of which database they came from.

Numbers and bytes keep their bits. JSON is its text. Times, and all else, are the text that their field parses.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, Model

from apps.operations.backups.container import Part, Sink
from minesafety.archives import MB
from minesafety.bulk import insert_rows

JSON = "JSONField"
TEXTS = ("CharField", "TextField", "SlugField", "FileField", JSON)
PLAIN = {"FloatField": pa.float64(), "BooleanField": pa.bool_(), "BinaryField": pa.large_binary()}
# Rows to fetch at a time, by the widest kind of column. A chunk of readings can pass a megabyte.
ROWS_AT_ONCE, ROWS_OF_NUMBERS = {"BinaryField": 32, JSON: 200}, 5000
BATCH_BYTES = 2 * MB
NULL_IN_JSON = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
REPLACEMENT = "\N{REPLACEMENT CHARACTER}"


def dump(database: BaseDatabaseWrapper, model: type[Model], sink: Sink, tick: Callable[[], None]) -> Part:
    """Within the snapshot. Returns what `load` needs beside the rows."""
    fields = _fields(model)
    schema = pa.schema([(field.column, _arrow_type(field)) for field in fields])
    longest = {field.column: 0 for field in fields if _kind(field) in TEXTS and field.max_length}
    count, waiting = 0, list[pa.RecordBatch]()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, schema, options=options) as stream:
        for rows in _fetch(database, model):
            columns = {
                field.column: _neutral(database, field, values)
                for field, values in zip(fields, zip(*rows, strict=True), strict=True)
            }
            for name in longest:
                longest[name] = max([longest[name], *map(len, filter(None, columns[name]))])
            waiting.append(pa.RecordBatch.from_pydict(columns, schema))
            count += len(rows)
            if sum(batch.nbytes for batch in waiting) > BATCH_BYTES or len(waiting) >= 64:
                stream.write_batch(pa.concat_batches(waiting))
                waiting = []
            tick()
        if waiting:
            stream.write_batch(pa.concat_batches(waiting))
    return {"rows": count, "columns": schema.names, "longest": longest, "last_id": _last_id(database, model)}


def load(model: type[Model], part: Part, source: IO[bytes], tick: Callable[[], None]) -> None:
    """In place of any rows that a migration put there."""
    table = connection.ops.quote_name(model._meta.db_table)
    by_column = {field.column: field for field in _fields(model)}
    fields = [by_column[name] for name in part["columns"]]
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")
        for name, length in part["longest"].items():
            # SQLite holds no text to its column's length, and none of it may be cut off.
            if connection.vendor == "postgresql" and length > (by_column[name].max_length or length):
                cursor.execute(f"ALTER TABLE {table} ALTER {connection.ops.quote_name(name)} TYPE varchar({length:d})")
    for batch in pa.ipc.open_stream(source) if part["rows"] else ():
        columns = [_native(field, batch[field.column].to_pylist()) for field in fields]
        insert_rows(model, part["columns"], list(zip(*columns, strict=True)))
        tick()
    _set_last_id(model, part["last_id"])


def columns_of(model: type[Model]) -> set[str]:
    return {field.column for field in _fields(model)}


def _fields(model: type[Model]) -> list[Any]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def _kind(field: Any) -> str:
    return _kind(field.target_field) if field.is_relation else field.get_internal_type()


def _is_whole_number(field: Field) -> bool:
    return _kind(field).endswith(("IntegerField", "AutoField"))


def _is_spelt_out(field: Field) -> bool:
    return not (_is_whole_number(field) or _kind(field) in (*PLAIN, *TEXTS))


def _arrow_type(field: Field) -> pa.DataType:
    return pa.int64() if _is_whole_number(field) else PLAIN.get(_kind(field), pa.large_string())


def _fetch(database: Any, model: type[Model]) -> Iterator[list[Any]]:
    fields, quote, is_sqlite = _fields(model), database.ops.quote_name, database.vendor == "sqlite"
    columns = ", ".join(quote(field.column) + "::text" * (_kind(field) == JSON and not is_sqlite) for field in fields)
    size = min(ROWS_AT_ONCE.get(_kind(field), ROWS_OF_NUMBERS) for field in fields)
    # A named cursor leaves the rows on the server until they are asked for.
    cursor = database.cursor() if is_sqlite else database.connection.cursor("rows", binary=True)
    with database.wrap_database_errors, cursor:
        cursor.execute(f"SELECT {columns} FROM {quote(model._meta.db_table)}")
        while rows := cursor.fetchmany(size):
            yield rows


def _neutral(database: BaseDatabaseWrapper, field: Any, values: Sequence[Any]) -> Sequence[Any]:
    if not _is_spelt_out(field):
        return values
    for convert in database.ops.get_db_converters(field.cached_col):
        values = [convert(value, field.cached_col, database) for value in values]
    return [None if value is None else str(value) for value in values]


def _native(field: Field, values: list[Any]) -> list[Any]:
    database = connection.ops.connection  # itself, as its proxy is slow in a loop
    is_json = _kind(field) == JSON
    if database.vendor == "postgresql" and _kind(field) in TEXTS:  # which cannot hold the null character
        values = [text and _without_null(text, is_json) for text in values]
    if is_json:
        return [None if text is None else database.ops.adapt_json_value(json.loads(text), None) for text in values]
    if _is_spelt_out(field):
        return [None if text is None else field.get_db_prep_save(field.to_python(text), database) for text in values]
    return values


def _without_null(text: str, is_json: bool) -> str:
    if is_json:
        return NULL_IN_JSON.sub(rf"\1{REPLACEMENT}", text) if r"\u0000" in text else text
    return text.replace("\0", REPLACEMENT)


def _last_id(database: BaseDatabaseWrapper, model: type[Model]) -> int | None:
    """The highest ever given out. Those of deleted rows must not come round again, as other rows remember some."""
    if (serial := model._meta.auto_field) is None:
        return None
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [model._meta.db_table, serial.column]
            )
        return cursor.fetchone()[0]


def _set_last_id(model: type[Model], last_id: int | None) -> None:
    if (serial := model._meta.auto_field) is None:
        return
    table, quote = model._meta.db_table, connection.ops.quote_name
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT max({quote(str(serial.column))}) FROM {quote(table)}")
        if not (last := max(cursor.fetchone()[0] or 0, last_id or 0)):
            return
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, serial.column, last])
