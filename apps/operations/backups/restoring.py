"""Restoring a backup into an empty installation, all or nothing.

The database is migrated to where the backup's stood, filled table by table, and migrated on to this release, in one
transaction. So the rows of an old backup are converted by the same migrations as those of an old installation.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousFileOperation
from django.core.files.storage import default_storage
from django.core.management.sql import emit_post_migrate_signal, emit_pre_migrate_signal
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock, Timeout

from apps.alarms.models import Destination
from apps.feeds.heartbeats import FEEDS, WATCHDOG
from apps.feeds.models import Feed
from apps.jobs.models import UNFINISHED, Job, State
from apps.operations.backups import tables
from apps.operations.backups.container import BLOCK, Backup, Manifest, partial_of, unpacking
from apps.operations.backups.making import Progress
from apps.operations.backups.schema import RECORD, Schema, applied_migrations, tables_of
from apps.sites.models import Site
from minesafety.home import MOVED_FILE, SECRET_FILE
from minesafety.refusal import Refusal


def check(path: Path) -> Manifest:
    """That it is whole, and that this release can open it."""
    with unpacking(path) as backup:
        Schema(backup.manifest.migrations, f"The backup {path.name}")
        return backup.manifest


def restore(path: Path, rehearsal: bool = False, progress: Progress = lambda fraction, message: None) -> Manifest:
    """A `rehearsal` gets no destinations and no brokers: it would page people, and take the real server's messages."""
    _check_empty()
    with _alone(), unpacking(path) as backup, ExitStack() as undo:
        schema = Schema(backup.manifest.migrations, f"The backup {path.name}")
        try:
            _put_files(backup, undo, progress)
            _put_secret(backup.manifest.secret_key, undo)
            # SQLite changes its tables only with these checks off, and cannot turn them off within a transaction.
            with connection.constraint_checks_disabled(), transaction.atomic():
                _check_empty()
                _put_database(backup, schema, progress)
                settle(rehearsal)
        except (OSError, DatabaseError) as error:
            raise Refusal(f"Nothing was restored: {error}") from None
        undo.pop_all()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        if not rehearsal and any(settings.HOME.glob("*.sqlite3")):
            (settings.HOME / MOVED_FILE).touch()
    return backup.manifest


def _check_empty() -> None:
    present = connection.introspection.table_names()
    if any(model._meta.db_table in present and model.objects.exists() for model in (Site, User)):
        raise Refusal(
            "This installation has sites or accounts already, and a restore overwrites nothing. "
            "Point MINESAFETY_HOME at a new folder, and DATABASE_URL, if it is set, at a new database."
        )


@contextmanager
def _alone() -> Iterator[None]:
    with ExitStack() as locks:
        try:
            for part in (WATCHDOG, FEEDS):
                locks.enter_context(FileLock(settings.HOME / "locks" / f"{part}.lock", timeout=0))
        except Timeout:
            raise Refusal("This installation's server, or another restore, is running. Stop it first.") from None
        yield


def _put_files(backup: Backup, undo: ExitStack, progress: Progress) -> None:
    """One that is there already is left, as when a data folder moves to PostgreSQL or a restore was killed."""
    for done, (name, part) in enumerate(backup.manifest.files.items()):
        progress(done / len(backup.manifest.files) / 2, "Restoring files")
        try:
            path = Path(default_storage.path(name))
        except (SuspiciousFileOperation, ValueError):
            raise Refusal(f"The backup is damaged: its file {name!r} would lie outside the data folder.") from None
        if path.exists():
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != part["sha256"]:
                    raise Refusal(f"{path} differs from the backup's, and a restore overwrites nothing. Move it away.")
            continue
        for folder in reversed([folder for folder in path.parents if not folder.exists()]):
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)
        undo.callback(path.unlink, missing_ok=True)
        with backup.open(part) as source, _whole_file(path) as file:
            shutil.copyfileobj(source, file, BLOCK)


def _put_secret(key: str, undo: ExitStack) -> None:
    """Stored passwords of destinations and brokers open only with the backup's. The one that it replaces is kept."""
    if key == settings.SECRET_KEY:
        return
    path = settings.HOME / SECRET_FILE
    former = path.with_name(f"{SECRET_FILE}.before-{timezone.now():%Y%m%d-%H%M%S}")
    path.replace(former)
    undo.callback(former.replace, path)
    with _whole_file(path) as file:
        file.write(key.encode())
    undo.callback(setattr, settings, "SECRET_KEY", settings.SECRET_KEY)
    settings.SECRET_KEY = key


@contextmanager
def _whole_file(path: Path) -> Iterator[IO[bytes]]:
    try:
        partial_of(path).touch(mode=0o600)
        with partial_of(path).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial_of(path).replace(path)
    finally:
        partial_of(path).unlink(missing_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _put_database(backup: Backup, schema: Schema, progress: Progress) -> None:
    progress(0.5, "Making the tables")
    executor = MigrationExecutor(connection)
    whole_plan = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    # The apps take their triggers off before a migration, and put them on after it.
    emit_pre_migrate_signal(0, False, connection.alias, plan=whole_plan)
    _drop_tables()
    models = tables_of(MigrationExecutor(connection).migrate(schema.targets))
    connection.check_constraints()  # which also defers those that PostgreSQL's migrations made immediate
    for done, (name, part) in enumerate(backup.manifest.tables.items()):
        if name not in models or tables.columns_of(models[name]) != set(part["columns"]):
            raise Refusal(f"The backup's table {name} is not what its migrations make, so no release made it.")
        tick = partial(progress, 0.5 + done / len(backup.manifest.tables) / 2, "Restoring the database")
        try:
            with backup.open(part) as source:
                tables.load(models[name], part, source, tick)
        except (DatabaseError, OverflowError) as error:
            raise Refusal(f"Nothing was restored, as the table {name} could not be filled: {error}") from None
    # Now and after each migration, since PostgreSQL alters no table whose foreign keys still wait to be checked.
    connection.check_constraints()
    executor = MigrationExecutor(connection, lambda *step: connection.check_constraints())
    executor.migrate(executor.loader.graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias, plan=whole_plan)


def _drop_tables() -> None:
    """Those of an empty installation that has been migrated, perhaps further than the backup."""
    names = [*Schema(applied_migrations(connection), "The database").tables(), RECORD]
    cascade = " CASCADE" * (connection.vendor == "postgresql")
    with connection.cursor() as cursor:
        for name in names:
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(name)}{cascade}")


def settle(rehearsal: bool) -> None:
    """Other unfinished jobs go on, as after a power cut. But a restore may be meant to undo a deletion."""
    unfinished = Job.objects.filter(state__in=UNFINISHED)
    stopped = unfinished.filter(function__startswith="apps.operations.") | unfinished.filter(in_foreground=True)
    stopped.update(state=State.CANCELLED, finished_at=timezone.now())
    if rehearsal:
        Destination.objects.all().delete()
        Feed.objects.filter(kind=Feed.Kind.MQTT).delete()
