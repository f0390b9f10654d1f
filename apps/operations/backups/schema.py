"""The tables as they are after a given set of migrations, which need not be this release's."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.core.management.base import CommandError
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from minesafety.refusal import Refusal

RECORD = "django_migrations"
Migration = tuple[str, str]


def applied_migrations(database: BaseDatabaseWrapper) -> list[Migration]:
    with database.cursor() as cursor:
        if RECORD not in database.introspection.table_names(cursor):
            return []
        cursor.execute(f"SELECT app, name FROM {RECORD} ORDER BY id")
        return cursor.fetchall()


class Schema:
    def __init__(self, migrations: Iterable[Sequence[str]], what: str) -> None:
        self._loader = MigrationLoader(None)
        self._migrations = {(app, name) for app, name in migrations}
        if unknown := self._migrations - self._loader.graph.nodes.keys():
            raise Refusal(
                f"{what} comes from a later release of minesafety: this one lacks its migration "
                f"{'.'.join(min(unknown))}. Update minesafety to open it."
            )

    @property
    def targets(self) -> list[Migration]:
        """What to migrate to: the last of each app."""
        nodes = self._loader.graph.node_map
        return sorted(
            one
            for one in self._migrations
            if not any(child.key[0] == one[0] and child.key in self._migrations for child in nodes[one].children)
        )

    def tables(self) -> dict[str, type[Model]]:
        return tables_of(self._loader.project_state(self.targets)) if self._migrations else {}


def tables_of(state: Any) -> dict[str, type[Model]]:
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def refuse_later_database(using: str) -> None:
    """Before `migrate`, and so before `serve`. Django itself would pass over migrations that it does not know."""
    try:
        Schema(applied_migrations(connections[using]), "The database")
    except Refusal as refusal:
        raise CommandError(refusal) from None
