"""Moving many rows, or large ones, without the model instances and text that would take most of an import's time."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from django.db import connection, transaction
from django.db.models import BigIntegerField, Func, Model, QuerySet, TextField

MOST_PARAMETERS = 32_000  # to a statement of SQLite
TEXT_OR_INFINITY = re.compile(r'("(?:[^"\\]|\\.)*")|Inf\b')


class Milliseconds(Func):
    """A date and time as the product's other times are: since 1970. Parsing each in Python takes ten times as long."""

    template = "CAST(ROUND((julianday(%(expressions)s) - 2440587.5) * 86400000) AS INTEGER)"
    output_field = BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="(EXTRACT(EPOCH FROM %(expressions)s) * 1000)::bigint")


def insert_rows(model: type[Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """In one commit. `names` are columns, and the values are plain numbers, text and bytes."""
    table = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, names))})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(names))})", rows)
            return
        # An INSERT would spell every blob out in hexadecimal, for the server to parse again.
        types = {field.column: str(field.db_type(connection)).split("(")[0] for field in model._meta.fields}
        with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([types[name] for name in names])
            for row in rows:
                copy.write_row(row)


def fetch_rows(query: QuerySet[Any, Any]) -> list[Any]:
    """Those of a `values_list` of plain numbers, text and bytes. PostgreSQL would send each blob in hexadecimal."""
    if connection.vendor != "postgresql":
        return list(query)
    import psycopg  # which embedded mode need not wait for

    connection.close_if_health_check_failed()
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        return cursor.execute(*query.query.sql_with_params(), binary=True).fetchall()


# SQLite's driver lets go of the interpreter lock at every row, and beside a busy thread waits milliseconds to get
# it back. So each of the following is a single step, however many rows it covers.


def as_json(query: QuerySet[Any, Any], names: Sequence[str]) -> str:
    """These fields of each row, as the text of a JSON list of lists."""
    inner, parameters = query.values_list(*names).query.sql_with_params()
    columns = ", ".join(f"c{number}" for number in range(len(names)))
    whole = f"json_group_array(json_array({columns}))"
    if connection.vendor == "postgresql":
        whole = f"json_agg(json_build_array({columns}))::text"
    with connection.cursor() as cursor:
        cursor.execute(f"WITH found ({columns}) AS ({inner}) SELECT {whole} FROM found", parameters)
        return as_standard_json(cursor.fetchone()[0])


class JsonList(Func):
    """A field of all rows, as the text of one list. Those of one query are in the same order."""

    template = "json_group_array(%(expressions)s)"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="json_agg(%(expressions)s)::text")


def as_columns(query: QuerySet[Any, Any], *fields: Any) -> list[list[Any]]:
    """Each of these fields of all the rows, in no set order."""
    texts = query.order_by().values_list(*map(JsonList, fields)).get()
    return [json.loads(as_standard_json(text)) for text in texts]


def as_standard_json(text: str | None) -> str:
    """PostgreSQL makes no list of no rows, and older SQLite spells infinity in its own way."""
    if text and "Inf" in text:
        return TEXT_OR_INFINITY.sub(lambda found: found[1] or "Infinity", text)
    return text or "[]"


def update_rows(model: type[Model], ids: Sequence[int], columns: Mapping[str, Sequence[float | None]]) -> None:
    """Give the rows with these ids each its own numbers in these columns."""
    if not columns:
        return
    table, lists = model._meta.db_table, [ids, *columns.values()]
    aliases = [f"column{number + 1}" for number in range(len(lists))]  # as SQLite names those of VALUES
    settings = ", ".join(f"{name} = given.{alias}" for name, alias in zip(columns, aliases[1:], strict=True))
    statement = f"UPDATE {table} SET {settings} FROM {{}} WHERE {table}.id = given.column1"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            types = {field.column: field.cast_db_type(connection) for field in model._meta.fields}
            arrays = ", ".join(f"%s::{types[name]}[]" for name in ("id", *columns))
            literals = [f"{{{json.dumps(values)[1:-1]}}}" for values in lists]
            cursor.execute(statement.format(f"unnest({arrays}) AS given ({', '.join(aliases)})"), literals)
            return
        rows, most = list(zip(*lists, strict=True)), MOST_PARAMETERS // len(lists)
        for some in (rows[start : start + most] for start in range(0, len(rows), most)):
            places = ", ".join([f"({', '.join(['%s'] * len(lists))})"] * len(some))
            cursor.execute(statement.format(f"(VALUES {places}) AS given"), list(chain.from_iterable(some)))
