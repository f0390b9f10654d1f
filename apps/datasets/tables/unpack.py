"""Unpacks gzip and zip archives into a scratch folder, within the limits. Formats are told by content, not by name."""

import gzip
import zipfile
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from apps.datasets.tables import limits
from minesafety.archives import open_zip, zip_entries
from minesafety.refusal import Refusal

SIGNATURES = {b"\x1f\x8b": "gzip", b"PK\x03\x04": "zip", b"PK\x05\x06": "zip", b"PAR1": "parquet"}
SIGNATURES |= {b"\xd0\xcf\x11\xe0": "workbook", b"Rar!": "RAR", b"7z\xbc\xaf": "7z", b"%PDF": "PDF"}


def format_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4)
    found = next((name for signature, name in SIGNATURES.items() if start.startswith(signature)), "text")
    if found == "zip":
        with open_zip(path) as archive:
            if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()):
                return "workbook"
    return found


class Unpacker:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.bytes, self.members = scratch, 0, 0

    def files(self, path: Path, name: str, depth: int = 0) -> Iterator[tuple[Path, str]]:
        """Each file that `path` is or holds, with the name to show for it."""
        kind = format_of(path)
        if kind not in ("gzip", "zip"):
            yield path, name
        elif depth == limits.ARCHIVE_DEPTH:
            raise Refusal(f"Archives are nested more than {limits.ARCHIVE_DEPTH} deep. Unpack the file first.")
        elif kind == "gzip":
            with gzip.open(path) as packed:
                yield from self.files(self._copy(packed), name, depth + 1)
        else:
            with open_zip(path) as archive:
                for member in self._members(archive):
                    with archive.open(member) as stream:
                        yield from self.files(self._copy(stream), f"{name}: {member.filename}", depth + 1)

    def _members(self, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
        members = zip_entries(archive)
        if self.members + len(members) > limits.ARCHIVE_MEMBERS:
            raise Refusal(f"The archive holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files.")
        limits.check_size("The unpacked file", self.bytes + sum(m.file_size for m in members), limits.UNPACKED_BYTES)
        return members

    def _copy(self, stream: IO[bytes] | BufferedIOBase) -> Path:
        self.members += 1
        path = self.scratch / str(self.members)  # never the member's own name, which could point anywhere
        with path.open("wb") as file:
            while block := stream.read(limits.MB):
                self.bytes += file.write(block)
                limits.check_size("The unpacked file", self.bytes, limits.UNPACKED_BYTES)
        return path
