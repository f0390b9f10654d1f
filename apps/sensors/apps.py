from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate

# What migrations cannot state. Every live batch rewrites its sensors' rows, which on full pages would bloat the
# table and its indexes by megabytes a second. The tail is read many times in its few seconds, so it stays unpacked.
POSTGRESQL_STORAGE = {
    "sensors_sensor": "SET (fillfactor = 20)",
    "sensors_tail": "ALTER sensors SET STORAGE EXTERNAL, ALTER records SET STORAGE EXTERNAL",
}


class SensorsConfig(AppConfig):
    name = "apps.sensors"

    def ready(self) -> None:
        post_migrate.connect(_set_storage, sender=self)


def _set_storage(using: str, plan: Any = None, **details: Any) -> None:
    # Only after a real migration, since it locks the tables.
    if plan and connections[using].vendor == "postgresql":
        with connections[using].cursor() as cursor:
            for table, change in POSTGRESQL_STORAGE.items():
                cursor.execute(f"ALTER TABLE IF EXISTS {table} {change}")
