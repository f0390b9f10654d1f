"""Keeping each uploaded file as it arrived: compressed, with its SHA-256 hash."""

import hashlib
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from django.core.files import File

from apps.datasets.models import Import, Upload
from apps.datasets.tables import limits
from minesafety.refusal import Refusal

BLOCK = 4 * limits.MB


def keep(upload: Upload, file: File, name: str) -> Import:
    limits.check_size(name, file.size, limits.FILE_BYTES)
    digest = hashlib.sha256()
    with TemporaryDirectory(prefix="minesafety-", ignore_cleanup_errors=True) as scratch:
        packed = Path(scratch, "packed")
        with packed.open("wb") as frames, ThreadPoolExecutor(2) as compressor:
            unread = iter(file.chunks(BLOCK))
            # Zstandard reads frames that follow one another as one stream.
            while batch := list(islice(unread, 8)):
                compressed = compressor.map(partial(pa.compress, codec="zstd"), batch)
                for block in batch:
                    digest.update(block)
                frames.writelines(compressed)
        kept = Import(site=upload.site, upload=upload, name=name, size=file.size, sha256=digest.hexdigest())
        with packed.open("rb") as stream:
            kept.original.save(f"originals/{upload.site_id}/{uuid.uuid4().hex}.zst", File(stream))
    return kept


def blocks(file: Import) -> Iterator[bytes]:
    """The file as it arrived."""
    digest = hashlib.sha256()
    try:
        with file.original.storage.open(file.original.name) as packed:
            stream = pa.CompressedInputStream(packed.file, "zstd")
            while block := stream.read(BLOCK):
                digest.update(block)
                yield block
    except OSError as error:
        raise Refusal(f"The kept copy of {file.name} cannot be read ({error}). Restore it from a backup.") from None
    if digest.hexdigest() != file.sha256:
        raise Refusal(f"The kept copy of {file.name} no longer matches its hash. Restore it from a backup.")


class ChangedMeanwhile(Exception):
    """A logger was still writing to the file."""


class LocalFile(File):
    """A command's file. It is read where it lies, which saves unpacking the kept copy, so long as it stays the same."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._first_seen = self._state()
        # `open` reopens it when its turn comes, so thousands of files never stand open at once.
        with path.open("rb") as stream:
            super().__init__(stream, str(path))

    def check_unchanged(self) -> None:
        if self._state() != self._first_seen:
            raise ChangedMeanwhile

    def _state(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns


@contextmanager
def restored(file: Import, local: LocalFile | None = None) -> Iterator[Path]:
    if local:
        try:
            yield local.path
        finally:
            local.check_unchanged()
        return
    with TemporaryDirectory(prefix="minesafety-", ignore_cleanup_errors=True) as scratch:
        path = Path(scratch, "original")
        with path.open("wb") as stream:
            stream.writelines(blocks(file))
        yield path
