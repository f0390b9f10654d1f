"""Refusing a workbook that is small as a file and huge in memory, where calamine would abort the whole process."""

import re
import zipfile
from copy import copy

from apps.datasets.tables import limits
from minesafety.archives import zip_entries

CELL, ROW, STRING = (re.compile(rb"<(?:\w+:)?%b[\s/>]" % tag) for tag in (b"c", b"row", b"si"))
PLACE = rb"""r(?<=\sr)\s*=\s*["']"""
SHARED_STRING = re.compile(rb"""["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")


def check_unpacked(archive: zipfile.ZipFile) -> None:
    """By unpacking it, since calamine does not stop at the sizes that an archive declares."""
    zip_entries(archive)
    size = 0
    for entry in map(copy, archive.infolist()):
        entry.file_size = 2 * limits.WORKBOOK_BYTES + limits.MB
        with archive.open(entry) as stream:
            while block := stream.read(limits.MB):
                limits.check_size("The unpacked workbook", size := size + len(block), limits.WORKBOOK_BYTES)


def cells_spanned(sheet: bytes) -> int:
    """At most. Every cell up to the furthest takes memory, and the sheet's own <dimension> may be wrong or missing."""
    letters = re.findall(PLACE + rb"([A-Za-z]{1,9})\d", sheet)
    width = max((column_of(column.upper()) for column in set(letters)), default=0) + 1
    height = max(map(int, set(re.findall(PLACE + rb"[A-Za-z]*(\d{1,18})", sheet))), default=0)
    if len(letters) < len(CELL.findall(sheet)):  # one with no stated place follows the one before
        counts = [len(CELL.findall(row)) for row in ROW.split(sheet)]
        width, height = width + max(counts), max(height, len(counts))
    return width * height


def string_sizes(archive: zipfile.ZipFile) -> list[int]:
    parts = (archive.read(entry) for entry in archive.infolist() if "sharedstrings.xml" in entry.filename.lower())
    return [len(string) for part in parts for string in STRING.split(part)[1:]]


def text_size(sheet: bytes, sizes: list[int]) -> int:
    """A string that the file holds once is copied into each cell that shows it."""
    return sum(sizes[at] for found in SHARED_STRING.finditer(sheet) if (at := int(found[1])) < len(sizes))


def column_of(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
