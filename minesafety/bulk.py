"""Moving many rows, or large ones, without the model instances and text that would take most of an import's time."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Model, QuerySet


def insert_rows(model: type[Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """In one commit. `names` are columns, and the values are plain numbers, text and bytes."""
    table = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, names))})"
    with transaction.atomic(), connection.cursor() as cursor:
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
