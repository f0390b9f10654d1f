"""Small files that ask for a great deal of memory."""

import io
import struct
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from apps.dashboard import drawings
from apps.datasets.tables import limits, text
from apps.datasets.tables.files import open_tables
from apps.datasets.tables.plain import read_plain
from apps.pictures import importing
from apps.pictures.layouts import folders
from apps.pictures.layouts.label_files import read_voc
from minesafety import archives
from minesafety.refusal import Refusal
from tests.datasets.files import WIDE, Read, workbook, zipped
from tests.pictures.files import LINE

SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"


def altered(part, old, new):
    with zipfile.ZipFile(io.BytesIO(workbook({"A": [["time", "T1"], ["2026-03-14 08:00", 0.4]]}))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    assert old in parts[part]
    return parts | {part: parts[part].replace(old, new)}


def understated(parts, part):
    """A zip whose listing says that the part has one byte."""
    content = bytearray(zipped(parts))
    struct.pack_into("<I", content, content.rindex(part.encode()) - 22, 1)
    return bytes(content)


def parquet():
    cells = pa.DictionaryArray.from_arrays([0] * 3000, ["x" * 1000]).cast(pa.string())
    pq.write_table(pa.table({"time": cells}), packed := io.BytesIO())
    return packed.getvalue()


FAR = b'<row r="1048576">'
BOMBS = {
    "a far cell": lambda: zipped(altered(SHEET, b'r="B2"', b"r='XFD1048576'")),
    "cells with no place": lambda: zipped(altered(SHEET, b"</sheetData>", FAR + b"<c/>" * 99 + b"</row></sheetData>")),
    "a part larger than it says": lambda: understated(altered(STRINGS, b"T1", b"x" * 3_000_000), STRINGS),
    "one string in many cells": lambda: zipped(
        altered(SHEET, b"</sheetData>", b"<row>" + b'<c t="s"><v>1</v></c>' * 99 + b"</row></sheetData>")
        | {STRINGS: altered(STRINGS, b"T1", b"x" * 30_000)[STRINGS]}
    ),
    "spanned cells": lambda: b"<table>" + b"<tr><td colspan=5000><td>" * 300,
    "records": lambda: b"1;mine;2026-03-14 08:05:00~1;2;3;4;5;6;7" + b"~1" * 2000 + b"~||",
    "one string in many rows": parquet,
    "short rows": lambda: b"time," + b",".join(b"T%d" % n for n in range(999)) + b"\n" + b"1,1\n" * 1500,
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_table_is_refused_before_it_fills_the_memory(tmp_path, monkeypatch, name):
    smaller = {"WORKBOOK_BYTES": 2 * limits.MB, "WHOLE_BYTES": 2 * limits.MB, "UPLOAD_RECORDS": 1000}
    for limit, value in (smaller | {"WORKBOOK_CELLS": 10**6, "WHOLE_CELLS": 10**6}).items():
        monkeypatch.setattr(limits, limit, value)
    (tmp_path / "a").write_bytes(BOMBS[name]())
    with pytest.raises(Refusal, match="the limit of"):
        read_plain(tmp_path / "a", [])


def test_short_rows_under_a_wide_header_come_a_few_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CELLS", 300)
    (tmp_path / "a").write_text(WIDE + "2026-03-14 08:02:00,0.5\n" * 500)
    with open_tables(tmp_path / "a") as contents:
        batches = [batch.rows.tolist() for batch in contents.tables[0].batches()]
    assert max(map(len, batches)) <= 100 and [row for rows in batches for row in rows] == list(range(2, 504))


def test_xml_that_defines_entities_is_refused(tmp_path):
    definitions = b'<!DOCTYPE a [<!ENTITY b "cc"><!ENTITY d "&b;&b;">]>'
    with pytest.raises(Refusal, match="DOCTYPE"):
        read_voc(definitions + b"<annotation>&d;</annotation>")
    (tmp_path / "a").write_bytes(zipped(altered("xl/styles.xml", b"<styleSheet", definitions + b"<styleSheet")))
    with pytest.raises(Refusal, match="DOCTYPE"):
        Read(tmp_path / "a")


def test_a_members_name_is_never_a_place_to_write(tmp_path, monkeypatch):
    (scratch := tmp_path / "deep" / "scratch").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    names = ["../../a.csv", "..\\..\\b.csv", str(tmp_path / "c.csv")]
    (tmp_path / "set.zip").write_bytes(zipped(dict.fromkeys(names, WIDE)))
    with open_tables(tmp_path / "set.zip") as contents, archives.open_members([tmp_path / "set.zip"]) as members:
        assert len(contents.tables) == len([member.read() for member in members]) == 3
        assert not list(tmp_path.rglob("*.csv"))


@pytest.mark.parametrize(
    ("owner", "limit", "contents"),
    [
        (archives, "LONGEST_LISTING", {"a.txt": LINE}),
        (importing, "MOST_MARKS", {"a.txt": LINE * 2, "b.txt": LINE * 2}),
        (folders, "MOST_LISTED", {"classes.txt": "fire\nsmoke", "train.txt": "a\nb"}),
    ],
)
def test_a_set_of_labels_is_refused_past_its_limits(monkeypatch, owner, limit, contents):
    monkeypatch.setattr(owner, limit, 3)
    with (
        pytest.raises(Refusal, match="limit"),
        archives.open_members([("a.zip", io.BytesIO(zipped(contents)))]) as sent,
    ):
        importing.Delivery(sent)


def test_drawing_a_plan_is_stopped_at_its_limit(monkeypatch):
    monkeypatch.setattr(drawings, "MOST_MB", 5)
    with pytest.raises(Refusal, match="limit of 5 MB"):
        drawings.rasterised(b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1"/>', ".svg", 4000)
