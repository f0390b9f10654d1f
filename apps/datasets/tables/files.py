"""Any file as the tables that it holds."""

import csv
import gzip
import re
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import pyarrow as pa
import python_calamine
import xlrd

from apps.datasets.tables import limits
from apps.datasets.tables.chinese import upload_table, upload_type
from apps.datasets.tables.parquet import parquet_table
from apps.datasets.tables.table import NotData, Table
from apps.datasets.tables.text import find_encoding, open_text, text_table
from apps.datasets.tables.unpack import Unpacker, format_of
from apps.datasets.tables.workbook import markup_table, workbook_tables
from minesafety.refusal import Refusal

DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, csv.Error, UnicodeError)
LIBRARY_DAMAGE = (pa.ArrowInvalid, python_calamine.CalamineError, struct.error, ElementTree.ParseError)
LEGACY_DAMAGE = (xlrd.XLRDError, xlrd.compdoc.CompDocError)


@dataclass
class Contents:
    tables: list[Table] = field(default_factory=list)
    passed_over: list[NotData] = field(default_factory=list)  # why each other member holds no table


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts a file's name before whatever is refused while reading it."""
    try:
        yield
    except Refusal as refusal:
        if not str(refusal).startswith(name):
            refusal.args = (f"{name}: {refusal}",)
        raise
    except (*DAMAGE, *LIBRARY_DAMAGE, *LEGACY_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # the system's, such as a full disk. Arrow's have no number.
            raise
        raise Refusal(f"{name}: The file is damaged or incomplete ({error}). Export it again.") from error


def check_file(path: Path) -> None:
    if not path.is_file():
        raise Refusal(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    limits.check_size(path.name, path.stat().st_size, limits.FILE_BYTES)


@contextmanager
def open_tables(path: Path, name: str = "", encoding: str = "") -> Iterator[Contents]:
    """The tables can be read until the block ends. `name` is the file's name in messages."""
    check_file(path)
    name = name or path.name
    contents = Contents()
    uploads: dict[str, list[tuple[Path, str, str]]] = defaultdict(list)
    with TemporaryDirectory(prefix="minesafety-", ignore_cleanup_errors=True) as scratch:
        with naming(name):
            for member, label in Unpacker(Path(scratch)).files(path, name):
                try:
                    with naming(label):
                        contents.tables += _tables(member, label, encoding, uploads)
                except NotData as reason:
                    contents.passed_over.append(reason)
        for kind, files in uploads.items():
            contents.tables.append(upload_table(kind, files[0][1] if len(files) == 1 else name, files))
        if not contents.tables:
            raise contents.passed_over[0] if contents.passed_over else Refusal(f"{name}: The file is empty.")
        yield contents


def _tables(path: Path, name: str, encoding: str, uploads: dict[str, list[tuple[Path, str, str]]]) -> list[Table]:
    kind = format_of(path)
    if kind == "workbook":
        return list(workbook_tables(path, name))
    if kind == "parquet":
        return [parquet_table(path, name)]
    if kind != "text":
        raise NotData(f"{kind} files cannot be read. Use CSV, XLSX or Parquet, packed with zip or gzip if you wish.")
    encoding = encoding or find_encoding(path)
    with open_text(path, encoding) as file:
        head = file.read(4096)
        if not head.strip():
            raise NotData("The file is empty.")
        if re.match(r"\s*<(\?xml|!doctype|html|table|meta|head)", head, re.IGNORECASE):
            limits.check_size("The web page", path.stat().st_size, limits.MARKUP_BYTES)
            return [markup_table(head + file.read(), name)]
    if upload := upload_type(name, head):
        uploads[upload].append((path, name, encoding))
        return []
    return [text_table(path, name, encoding)]
