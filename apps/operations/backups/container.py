"""A backup's file: a zip of tables and stored files, ending in a manifest that has the SHA-256 of each."""

import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from django.conf import settings

from minesafety.archives import DAMAGE, MB, zip_entries
from minesafety.formats import check_format
from minesafety.refusal import Refusal

FORMAT = 1
MANIFEST = "backup.json"
LARGEST_MANIFEST = 512 * MB  # about two million files
BLOCK = MB
RESERVE = 200 * MB  # that a backup leaves free on the data folder's disk, for the readings that keep coming

Part = dict[str, Any]  # `member`, `size` and `sha256`, and whatever else describes it


@dataclass
class Manifest:
    made_at: str
    database: str
    migrations: list[list[str]]  # the app and name of each that had been applied
    secret_key: str
    tables: dict[str, Part] = field(default_factory=dict)
    files: dict[str, Part] = field(default_factory=dict)  # by their names in the data folder
    missing_files: list[str] = field(default_factory=list)  # that rows name, but the data folder had already lost
    format: int = FORMAT

    @property
    def sites(self) -> int:
        return self.tables.get("sites_site", {}).get("rows", 0)


class Sink:
    """One member being written."""

    closed = False  # Arrow asks

    def __init__(self, stream: IO[bytes], name: str, guarded: Path | None) -> None:
        self._stream, self._name, self._guarded = stream, name, guarded
        self._digest, self._size = hashlib.sha256(), 0

    def write(self, block: bytes) -> int:
        if self._guarded and shutil.disk_usage(self._guarded).free < RESERVE + len(block):
            raise Refusal(
                f"The backup would leave under {RESERVE // MB} MB for new readings, so none was made. "
                "Free some space, or give the command `backup` a file on another disk."
            )
        self._digest.update(block)
        self._size += len(block)
        return self._stream.write(block)

    @property
    def part(self) -> Part:
        return {"member": self._name, "size": self._size, "sha256": self._digest.hexdigest()}


class Packer:
    def __init__(self, archive: zipfile.ZipFile, folder: Path) -> None:
        self._archive = archive
        self._guarded = folder if folder.stat().st_dev == settings.HOME.stat().st_dev else None

    @contextmanager
    def member(self, name: str) -> Iterator[Sink]:
        with self._archive.open(name, "w", force_zip64=True) as stream:
            yield Sink(stream, name, self._guarded)

    def next_file_name(self) -> str:
        """A number, since a stored file's own name might pass for clutter or be copied twice."""
        return f"files/{len(self._archive.filelist)}"

    def finish(self, manifest: Manifest) -> None:
        self._archive.writestr(MANIFEST, json.dumps(asdict(manifest)), zipfile.ZIP_DEFLATED)


@contextmanager
def packing(path: Path) -> Iterator[Packer]:
    """`path` gets a whole backup that only its owner may read, or stays as it was. One writer at a time."""
    partial = partial_of(path)
    partial.unlink(missing_ok=True)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            with zipfile.ZipFile(file, "w") as archive:
                yield Packer(archive, path.parent)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def partial_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.partial")


def looks_like_a_backup(path: Path) -> bool:
    """By its list of members alone."""
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (*DAMAGE, OSError):
        return False


@dataclass(frozen=True)
class Backup:
    manifest: Manifest
    _archive: zipfile.ZipFile

    def open(self, part: Part) -> IO[bytes]:
        return self._archive.open(part["member"])


@contextmanager
def unpacking(path: Path) -> Iterator[Backup]:
    """Every byte has been checked before this yields."""
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")
    with path.open("rb") as file:
        try:
            backup = _checked(zipfile.ZipFile(file), path.name)
        except (*DAMAGE, KeyError, TypeError, ValueError, OSError, OverflowError, RecursionError):
            raise Refusal(f"{path.name} is damaged or cut short, or is not a backup of minesafety.") from None
        yield backup


def _checked(archive: zipfile.ZipFile, name: str) -> Backup:
    try:
        entries = {entry.filename: entry for entry in zip_entries(archive)}
    except Refusal:  # its advice is for people who zip their own files
        raise zipfile.BadZipFile from None
    with archive.open(entries[MANIFEST]) as stream:
        stated = json.loads(stream.read(LARGEST_MANIFEST))
    check_format(stated["format"], FORMAT, f"The backup {name}")
    backup = Backup(Manifest(**stated), archive)
    for what, part in (*backup.manifest.tables.items(), *backup.manifest.files.items()):
        if entries[part["member"]].file_size != part["size"] or _digest(backup, part) != part["sha256"]:
            raise Refusal(f"{name} is damaged: {what} does not match its checksum.")
    return backup


def _digest(backup: Backup, part: Part) -> str:
    digest = hashlib.sha256()
    with backup.open(part) as stream:
        while block := stream.read(BLOCK):
            digest.update(block)
    return digest.hexdigest()
