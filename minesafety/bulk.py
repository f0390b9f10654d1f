"""Inserting many rows. Building model instances for them would take longer than the rest of an import."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Model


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
