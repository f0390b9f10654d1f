"""The part of a file that is new, and completely written."""

import os
import re
from dataclasses import dataclass
from hashlib import sha256
from typing import BinaryIO

from apps.datasets.tables import limits
from apps.datasets.tables.chinese import upload_type
from apps.feeds.models import WatchedFile

MOST_BYTES = 4 * limits.MB  # of a table at a time, so that a large old file does not hold up the newest
SAMPLE = 4096
# The seconds for which a file must have stood still before its unfinished end is taken as it is.
WAIT_IF_LIKELY_WHOLE, WAIT_IF_DOUBTFUL = 2, 60
WAIT_IF_GROWING = 3600  # a logger's buffer may leave half a line for minutes


@dataclass(frozen=True)
class Portion:
    text: bytes  # without the header, unless it starts the file
    end: int  # the offset from which to go on; 0 for a file that is only read whole
    is_last: bool  # nothing more is to be had until the file changes


def next_portion(file: BinaryIO, record: WatchedFile, still_for: float, is_growing: bool) -> Portion:
    head = _at(file, 0, SAMPLE)
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16 cannot be cut at a byte
        return _whole(file, is_ready=still_for >= WAIT_IF_DOUBTFUL or _ends_utf16_line(file))
    if upload_type(record.name, head.decode(errors="replace")):
        return _whole(file, is_ready=still_for >= WAIT_IF_DOUBTFUL or _ending(file).rstrip().endswith(b"||"))
    block = _at(file, record.offset, MOST_BYTES)
    # A copy in progress may have its full size already, with zeros where the rest will be.
    written = block.partition(b"\0")[0]
    cut = max(written.rfind(b"\n"), written.rfind(b"\r")) + 1
    lines, rest, end = block[:cut], block[cut:], record.offset + cut
    if cut and len(block) == MOST_BYTES:
        return Portion(lines, end, is_last=False)
    if not rest.strip():
        return Portion(lines, end, is_last=True)
    if still_for < (WAIT_IF_GROWING if is_growing else _wait_for(file)):
        return Portion(lines, end, is_last=False)
    return Portion(block, end, is_last=True)


def digest(file: BinaryIO, offset: int) -> str:
    """Tells a file that has been added to from one that has been written anew."""
    size = min(offset, SAMPLE)
    return sha256(_at(file, 0, size) + _at(file, offset - size, size)).hexdigest()


def _whole(file: BinaryIO, is_ready: bool) -> Portion:
    limits.check_size("The file", os.fstat(file.fileno()).st_size, limits.MARKUP_BYTES)
    return Portion(_at(file, 0, limits.MARKUP_BYTES) if is_ready else b"", 0, is_last=is_ready)


def _wait_for(file: BinaryIO) -> int:
    """Many programs end no last line. It is likely whole if it has the cells of the one before, none cut short."""
    cells = [re.split(rb"[,;\t| ]", line) for line in _ending(file).splitlines()[-2:]]
    is_alike = len(cells) == 2 and len(cells[0]) == len(cells[1]) and len(cells[0][-1]) <= len(cells[1][-1])
    return WAIT_IF_LIKELY_WHOLE if is_alike and b"\0" not in cells[1][-1] else WAIT_IF_DOUBTFUL


def _ends_utf16_line(file: BinaryIO) -> bool:
    return _ending(file).endswith((b"\n\0", b"\0\n"))


def _ending(file: BinaryIO) -> bytes:
    return _at(file, max(file.seek(0, os.SEEK_END) - 16 * SAMPLE, 0), 16 * SAMPLE)


def _at(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)
