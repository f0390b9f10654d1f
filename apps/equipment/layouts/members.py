"""The files within whatever was given: folders, archives and single files alike."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from apps.datasets.tables import limits
from apps.datasets.tables.files import check_file, naming
from apps.datasets.tables.unpack import Unpacker
from minesafety.refusal import Refusal

LARGEST_BYTES = 512 * limits.MB  # unpacked, since all of it is read whole
PAPERWORK = re.compile(r"(readme|licen[cs]e|\.).*|.*\.(md|pdf|names|ipynb|docx?|f)")


@dataclass(frozen=True)
class Member:
    path: Path
    name: str  # for messages

    @property
    def place(self) -> PurePosixPath:
        """Within its folder or archive."""
        return PurePosixPath(self.name.rpartition(": ")[2].replace("\\", "/").removesuffix(".gz"))

    @property
    def file(self) -> str:
        return self.place.name.lower()


@contextmanager
def unpacked(paths: Sequence[Path]) -> Iterator[list[Member]]:
    with TemporaryDirectory(prefix="minesafety-", ignore_cleanup_errors=True) as scratch:
        unpacker, members, size = Unpacker(Path(scratch)), [], 0
        for path, name in _files(paths):
            check_file(path)
            with naming(name):
                for member in (Member(*found) for found in unpacker.files(path, name)):
                    members.append(member)
                    if (size := size + member.path.stat().st_size) > LARGEST_BYTES:
                        raise Refusal(f"Unpacked, this is over the limit of {LARGEST_BYTES // limits.MB} MB.")
        if not (data := [member for member in members if not PAPERWORK.fullmatch(member.file)]):
            raise Refusal(f"There is no data in {', '.join(path.name for path in paths)}.")
        yield data


def _files(paths: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    for path in dict.fromkeys(paths):
        if not path.is_dir():
            yield path, path.name
            continue
        for file in sorted(filter(Path.is_file, path.rglob("*"))):
            yield file, f"{path.name}: {file.relative_to(path).as_posix()}"
