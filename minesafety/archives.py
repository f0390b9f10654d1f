"""Many files, whether loose, in folders or in zips, read within limits.

Nothing is unpacked to disk, and a member's name is only ever a label, so an archive can write nowhere.
"""

import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from minesafety.refusal import Refusal

MB = 2**20
MOST_FILES = 100_000
MOST_BYTES = 8192 * MB
LONGEST_LISTING = 32 * MB  # of a zip's members; Python holds it all, in ten times as much memory
ENCRYPTED = 0x1
# Python unpacks bzip2 and LZMA members without a bound on the memory that they take.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)

Source = Path | tuple[str, Path | IO[bytes]]  # a file or folder; or the name to show, and a file that is kept or open


@dataclass(frozen=True)
class Member:
    path: PurePosixPath  # within its zip or folder; for a loose file, its name
    size: int
    origin: str  # the name of its zip or folder; blank for a loose file
    _read: Callable[[int], bytes]

    def __str__(self) -> str:
        return f"{self.origin}: {self.path}" if self.origin else str(self.path)

    def read(self, most_bytes: int = 512 * MB) -> bytes:
        if self.size > most_bytes:
            raise Refusal(f"{self} is larger than the limit of {most_bytes // MB:,} MB.")
        with _refusing_damage(str(self)):
            return self._read(self.size)


@contextmanager
def open_members(sources: Iterable[Source]) -> Iterator[list[Member]]:
    """Every file of every source, by name within each. A zip inside a zip or folder is listed, not opened."""
    with ExitStack() as stack:
        members: list[Member] = []
        for source in sources:
            name, place = source if isinstance(source, tuple) else (source.resolve().name, source)
            for member in _members(_printable(name), place, stack):
                members.append(member)
                if len(members) > MOST_FILES:
                    raise Refusal(f"There are more than the limit of {MOST_FILES:,} files. Send them in parts.")
        if sum(member.size for member in members) > MOST_BYTES:
            raise Refusal(f"Unpacked, the files pass the limit of {MOST_BYTES // MB:,} MB. Send them in parts.")
        yield members


def open_zip(place: Path | IO[bytes]) -> zipfile.ZipFile:
    with ExitStack() as stack:
        file = stack.enter_context(place.open("rb")) if isinstance(place, Path) else place
        ending = zipfile._EndRecData(file)  # type: ignore[attr-defined]  # nothing public stops short of the listing
    if ending and ending[zipfile._ECD_SIZE] > LONGEST_LISTING:  # type: ignore[attr-defined]
        raise Refusal(f"The archive's list of files passes the limit of {LONGEST_LISTING // MB} MB. Send it in parts.")
    archive = zipfile.ZipFile(place)
    if any(not 0 <= entry.header_offset < archive.start_dir for entry in archive.infolist()):
        archive.close()
        raise zipfile.BadZipFile("a member lies outside it")
    return archive


def zip_entries(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Its files by name, without what operating systems leave behind."""
    entries = [each for each in archive.infolist() if not _is_folder_or_clutter(each.filename.replace("\\", "/"))]
    if any(entry.flag_bits & ENCRYPTED for entry in entries):
        raise Refusal("The archive is protected by a password. Unpack it first.")
    if any(entry.compress_type not in METHODS for entry in entries):
        raise Refusal("The archive is not compressed with Deflate, the usual method. Zip it again.")
    return sorted(entries, key=lambda entry: entry.filename)


def _members(name: str, place: Path | IO[bytes], stack: ExitStack) -> Iterator[Member]:
    if isinstance(place, Path) and not place.exists():
        raise Refusal(f"There is no file or folder {place}.")
    if isinstance(place, Path) and place.is_dir():
        for path in sorted(place.rglob("*")):
            within = path.relative_to(place).as_posix()
            if path.is_file() and not _is_folder_or_clutter(within):
                yield Member(PurePosixPath(_printable(within)), path.stat().st_size, name, partial(_read_file, path))
    elif name.lower().endswith(".zip"):
        with _refusing_damage(name):
            archive = stack.enter_context(open_zip(place))
        for entry in zip_entries(archive):
            label = PurePosixPath(_printable(entry.filename))
            yield Member(label, entry.file_size, name, partial(_read_entry, archive, entry))
    else:
        size = place.stat().st_size if isinstance(place, Path) else place.seek(0, 2)
        yield Member(PurePosixPath(name), size, "", partial(_read_file, place))


def _read_file(place: Path | IO[bytes], size: int) -> bytes:
    with ExitStack() as stack:
        file = stack.enter_context(place.open("rb")) if isinstance(place, Path) else place
        file.seek(0)
        return file.read(size)


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, size: int) -> bytes:
    with archive.open(entry) as stream:
        return stream.read(size)  # asked for everything, it would unpack up to 1 GB whatever size was declared


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise Refusal(f"{name} is damaged or incomplete ({error}). Zip it again.") from None


def _printable(name: str) -> str:
    name = name.replace("\\", "/")  # as older Windows tools write it
    return name if name.isprintable() else "".join(letter if letter.isprintable() else "?" for letter in name)


def _is_folder_or_clutter(name: str) -> bool:
    *folders, last = name.split("/")
    hidden = any(part == "__MACOSX" or (part.startswith(".") and part.strip(".")) for part in folders)
    return hidden or not last or last.startswith((".", "~$", "Thumbs.db", "desktop.ini"))
