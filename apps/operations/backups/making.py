"""Backing up an installation while it runs. It only reads, so nothing waits for it.

Stored files are written before the rows that name them, and never change. So they are copied first, the database's
snapshot is taken next, and then the few that are new. A file that came and went in between means another snapshot.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import FileField, Model
from django.utils import timezone
from filelock import FileLock, Timeout

from apps.operations.backups import tables
from apps.operations.backups.container import BLOCK, Manifest, Packer, Part, looks_like_a_backup, packing
from apps.operations.backups.schema import Schema, applied_migrations
from minesafety.refusal import Refusal

Progress = Callable[[float, str], None]
LEFT_OUT = {"django_session"}  # a session's key would sign in whoever read the backup
MOST_SNAPSHOTS = 5
# Django's own transactions on SQLite take the write lock at once.
BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


def back_up(path: Path, progress: Progress = lambda fraction, message: None) -> Manifest:
    path = _checked_target(path)
    try:
        with FileLock(settings.HOME / "locks" / "backup.lock", timeout=0), packing(path) as packer:
            manifest = _pack(packer, progress)
            # As when the database was lost and the server made a new one, or `backup` was typed for `restore`.
            if not manifest.sites and _holds_something(path):
                raise Refusal(f"This installation has no site, so it does not replace {path}. Name a new file.")
            packer.finish(manifest)
    except Timeout:
        raise Refusal("Another backup is being made. Wait for it to finish.") from None
    except OSError as error:
        raise Refusal(f"No backup was made, and {path} is as it was: {error}") from None
    return manifest


def _checked_target(given: Path) -> Path:
    path = given.expanduser().resolve()
    if path.exists() and not path.is_file():
        raise Refusal(f"{given} is a folder or a device. Name a file, such as mine.zip.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    if path.is_relative_to(settings.MEDIA_ROOT):
        raise Refusal(f"{given} lies among the installation's own files. Choose another place.")
    if _holds_something(path) and not looks_like_a_backup(path):
        raise Refusal(f"{given} exists and is not a backup, so it is not replaced. Name the file to write.")
    return path


def _holds_something(path: Path) -> bool:
    return path.exists() and (path.stat().st_size > 0 or path.is_relative_to(settings.HOME))


def _pack(packer: Packer, progress: Progress) -> Manifest:
    files, missing = StoredFiles(packer), set[str]()
    files.copy_new(lambda fraction: progress(fraction / 2, "Copying files"))
    for _ in range(MOST_SNAPSHOTS):
        with _snapshot() as database:
            made_at, migrations = timezone.now(), applied_migrations(database)
            if not (models := Schema(migrations, "The database").tables()):
                raise Refusal(f"There is nothing to back up: the database of {settings.HOME} is not set up.")
            files.copy_new(lambda fraction: progress(0.5, "Copying files"))
            before, missing = missing, _named_files(database, models) - files.parts.keys()
            if not missing <= before:  # one that is missing twice was lost before this backup began
                continue
            manifest = Manifest(
                made_at.isoformat(), database.vendor, [list(one) for one in migrations], settings.SECRET_KEY
            )
            manifest.files, manifest.missing_files = files.parts, sorted(missing)
            for done, name in enumerate(sorted(models.keys() - LEFT_OUT)):
                tick = partial(progress, 0.5 + done / len(models) / 2, "Copying the database")
                with packer.member(f"tables/{name}.arrows") as sink:
                    manifest.tables[name] = tables.dump(database, models[name], sink, tick) | sink.part
            return manifest
    raise Refusal("Stored files kept being replaced faster than they could be copied. Try again.")


@contextmanager
def _snapshot() -> Iterator[Any]:
    """A connection of its own, which sees the database as it was at its first query."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as database:
        with database.cursor() as cursor:
            cursor.execute(BEGIN[database.vendor])
        yield database


def _named_files(database: Any, models: dict[str, type[Model]]) -> set[str]:
    names, quote = set[str](), database.ops.quote_name
    with database.cursor() as cursor:
        for table, model in models.items():
            for column in (field.column for field in model._meta.fields if isinstance(field, FileField)):
                cursor.execute(f"SELECT {quote(column)} FROM {quote(table)}")
                names.update(name for (name,) in cursor.fetchall() if name)
    return names


class StoredFiles:
    def __init__(self, packer: Packer) -> None:
        self.parts: dict[str, Part] = {}
        self._packer = packer
        self._seen: dict[str, tuple[int, int]] = {}  # size and time, which tell of one that was still being written

    def copy_new(self, progress: Callable[[float], None]) -> None:
        root = Path(settings.MEDIA_ROOT)
        paths = sorted(path for path in root.rglob("*") if path.is_file())
        for done, path in enumerate(paths):
            progress(done / len(paths))
            name = path.relative_to(root).as_posix()
            try:
                status = path.stat()
                if self._seen.get(name) == (state := (status.st_size, status.st_mtime_ns)):
                    continue
                with path.open("rb") as file, self._packer.member(self._packer.next_file_name()) as sink:
                    shutil.copyfileobj(file, sink, BLOCK)
            except FileNotFoundError:
                continue
            self.parts[name], self._seen[name] = sink.part, state
