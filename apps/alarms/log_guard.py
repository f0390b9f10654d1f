"""Triggers by which the database itself keeps the event log append-only, whatever program writes to it.

They are off during a migration, since SQLite cannot rebuild a table that another table's trigger names.
"""

from typing import Any

from django.db import connections

# A site's lines go with it, but Django deletes them before the site. So a DELETE passes over the lines of a site
# that exists, and deleting the site takes them. Foreign keys are checked only at the commit.
SITE_EXISTS = "EXISTS (SELECT 1 FROM sites_site WHERE id = OLD.site_id)"
REFUSAL = "'The event log is append-only.'"
TAKE_LOG = "DELETE FROM alarms_event WHERE site_id = OLD.id;"
TRIGGERS = {  # when each fires, and what it does in SQLite and in PostgreSQL
    "log_unchanged": ("BEFORE UPDATE ON alarms_event", f"SELECT RAISE(ABORT, {REFUSAL});", f"RAISE {REFUSAL};"),
    "log_kept": (
        "BEFORE DELETE ON alarms_event",
        f"SELECT RAISE(IGNORE) WHERE {SITE_EXISTS};",
        f"IF {SITE_EXISTS} THEN RETURN NULL; END IF;",
    ),
    "log_follows_site": ("AFTER DELETE ON sites_site", TAKE_LOG, TAKE_LOG),
}


def release_log(using: str, plan: Any = None, **details: Any) -> None:
    connection = connections[using]
    with connection.cursor() as cursor:
        for name in TRIGGERS if plan else ():
            is_sqlite = connection.vendor == "sqlite"
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}" if is_sqlite else f"DROP FUNCTION IF EXISTS {name} CASCADE")


def guard_log(using: str, **details: Any) -> None:
    connection = connections[using]
    if "alarms_event" not in connection.introspection.table_names():
        return
    with connection.cursor() as cursor:
        for name, (when, in_sqlite, in_postgresql) in TRIGGERS.items():
            if connection.vendor == "sqlite":
                cursor.execute(f"CREATE TRIGGER IF NOT EXISTS {name} {when} BEGIN {in_sqlite} END")
                continue
            cursor.execute("SELECT to_regproc(%s) IS NULL", [name])
            if cursor.fetchone()[0]:
                cursor.execute(
                    f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
                    f"AS $$ BEGIN {in_postgresql} RETURN OLD; END $$; "
                    f"CREATE TRIGGER {name} {when} FOR EACH ROW EXECUTE FUNCTION {name}()"
                )
