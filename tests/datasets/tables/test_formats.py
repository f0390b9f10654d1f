import gzip
from datetime import date, datetime, time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.datasets.tables import limits, text
from apps.datasets.tables.plain import read_plain
from minesafety.refusal import Refusal
from tests.datasets.files import WIDE, WIDE_ROWS, Read, minutes, workbook, zipped

TIMES = [datetime(2026, 3, 14, 8, 0), datetime(2026, 3, 14, 8, 1)]
SHEET = [["Longwall 3"], [], ["Time", "T1", "T2"], [TIMES[0], 0.42, 0.3], [TIMES[1], 1.62, 0.31]]
HTML_ROWS = "".join(f"<tr><td>{line.replace(',', '</td><td>')}</td></tr>" for line in WIDE.splitlines())
SAME = {
    "tabs": WIDE.replace(",", "\t"),
    "bars": WIDE.replace(",", " | "),
    "aligned": WIDE.replace(",", "    "),
    "single spaces": WIDE.replace(",", " "),
    "sep line": "sep=;\r\n" + WIDE.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "old Mac": WIDE.replace("\n", "\r"),
    "UTF-16": WIDE.replace(",", "\t").encode("utf-16"),
    "UTF-16 with no mark": WIDE.encode("utf-16-le"),
    "quoted commas": 'time,T1,T2\n2026-03-14 08:00,"0,42","0,3"\n2026-03-14 08:01,"1,62","0,31"',
    "titles with dates": "Report, mine 3\nFrom,2026-03-14 08:00\nDate:,2026-03-14,page 1\n\n" + WIDE,
    "footers": WIDE + "\nTotal,2.04,0.61\nMax,1.62,0.31\nÖsszesen,2.04,0.61\nPrinted 2026-03-15 09:00\n",
    "repeated header": WIDE.replace("0.3\n", "0.3\n\nPage 2\ntime,T1,T2\n"),
    "trailing separators": WIDE.replace("3\n", "3,\n").replace("31\n", "31,,\n"),
    "typed minus": WIDE.replace("time", "time −"),
    "gzip": gzip.compress(WIDE.encode()),
    "zip with notes": zipped({"readme.txt": "Exported by the night shift", "a/b.csv": WIDE, "__MACOSX/._b": "x"}),
    "workbook": workbook({"Notes": [["Ask the dispatcher"]], "Data": SHEET}),
    "workbook from 1904": workbook({"Data": SHEET}, date_1904=True),
    "a sheet a minute": workbook({"A": SHEET[:4], "B": [SHEET[2], SHEET[4]]}),
    "web page": f"<html><body><table><tr><td colspan=3>Report</td></tr>{HTML_ROWS}</table></body></html>",
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_table_saved_another_way(read, kind):
    result = read(SAME[kind])
    assert (result.rows, result.report.unreadable) == (WIDE_ROWS, [])


def test_parquet_keeps_a_single_precision_value_at_its_limit(tmp_path):
    times = pa.array(TIMES, pa.timestamp("ns", "UTC"))
    pq.write_table(pa.table({"t": times, "T1": pa.array([1.3, None], pa.float32()), "T2": [None, 2.0]}), tmp_path / "p")
    assert Read(tmp_path / "p", timezone="Asia/Shanghai").rows == [("08:00:00", "T1", 1.3), ("08:01:00", "T2", 2.0)]


def test_a_workbook_is_read_as_it_is_shown(read):
    day, tag = (date(2026, 3, 14), "dd.mm.yyyy"), (1040, "000000")
    rows = [["Date", "Time", "Tag", "Value"], [day, (time(8), "hh:mm"), tag, (0.0162, "0.00%")]]
    rows += [[None, (time(8, 1), "hh:mm"), tag, "0,5"], [None, (time(8, 2), "hh:mm"), tag, 1.234]]
    assert [row[1:] for row in read(workbook({"A": rows})).rows] == [("001040", v) for v in (1.62, 0.5, 1.234)]


@pytest.mark.parametrize(
    ("heading", "encoding"),
    [("时间,T1 (℃)", "gbk"), ("Time,T1 (°C)", "cp1252"), ("Дата,T1 (°C)", "cp1251"), ("Czas,Ściana (°C)", "cp1250")],
)
def test_one_short_word_is_enough_to_find_the_encoding(read, heading, encoding):
    result = read(f"{heading}\n{minutes(1)}".encode(encoding))
    assert result.sensors == {heading.split(",")[1].split()[0]: ("temperature", "°C")}


@pytest.mark.parametrize("name", ["percent.xls", "percent-unpadded.xls"])
def test_a_legacy_workbook_is_read_as_it_is_shown(name):
    """The file has a title, then the readings of WIDE with 1.62 typed as 1.62%."""
    assert Read(Path(__file__).with_name(name)).rows == WIDE_ROWS


def test_rows_keep_their_numbers_across_blocks(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 300)
    monkeypatch.setattr(text, "FIRST_BLOCK", 2000)
    content = f'time,T1,Remarks\n{minutes(200)}\n2026-03-15 08:00,1,"two\nlines"\nlater,1.7\n2026-03-15 08:02,1,2,3\n'
    result = read((content + "2026-03-15 08:03,断线\n").encode("gbk"))
    assert sorted(entry.row for entry in result.report.unreadable) == [204, 205]
    assert result.rows[-1] == ("2026-03-15 08:03:00", "T1", None, "bad")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (bytes(range(256)) * 9, "not a table"),
        (b"%PDF-1.7", "PDF"),
        (gzip.compress(WIDE.encode())[:-20], "damaged"),
        (SAME["workbook"][:-200], "damaged"),
        (b"PAR1 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "damaged"),
        (gzip.compress(gzip.compress(gzip.compress(SAME["gzip"]))), "nested"),
        (WIDE.replace("0.3\n", '"0.3\n'), "Row 2 opens a quotation mark"),
        (WIDE.replace(".", ","), "Row 2 has 5 cells, but the header has 3; decimal commas"),
        (WIDE + WIDE.replace("T1,T2", "T2,T1"), "Row 4 starts a second table"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Refusal, match=f"^export.csv: .*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        *[("FILE_BYTES", WIDE), ("UNPACKED_BYTES", SAME["gzip"]), ("UNPACKED_BYTES", SAME["zip with notes"])],
        *[("WORKBOOK_BYTES", SAME["workbook"]), ("WORKBOOK_CELLS", SAME["workbook"]), ("COLUMNS", WIDE)],
        *[("ARCHIVE_MEMBERS", SAME["zip with notes"]), ("MARKUP_BYTES", SAME["web page"])],
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_limits(read, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(Refusal, match="limit"):
        read(content)


@given(st.lists(st.tuples(st.integers(0, len(WIDE)), st.sampled_from('",;\n\0 -:9x\ufeff')), max_size=6))
def test_a_mangled_file_is_read_or_refused_but_never_crashes(read, slips):
    content = WIDE
    for at, letter in slips:
        content = content[:at] + letter + content[at:]
    try:
        assert read(content).rows
    except Refusal as refusal:
        assert str(refusal).startswith("export.csv: ")


def test_a_plain_table_by_its_column_names(write):
    table = read_plain(write("Curves\nCURVE;Time;Value\n007;0;0,4\n007;2,5;x\nTotal;;0,4\n"), ["curve", "time"])
    assert (table.texts("curve").tolist(), table.seconds("time").tolist()) == (["007", "007"], [0, 2.5])
    with pytest.raises(Refusal, match="Row 4, column “value”: “x” is not a number"):
        table.numbers("value")
    with pytest.raises(Refusal, match="no column “label”"):
        table.texts("label")


def test_a_dated_title_over_a_table_of_names(write):
    content = "# Exported: 2025-05-08\n# Source: CMMS\nmachine,place\nMain fan,Shaft 1\nPump 2,Sump 2\n"
    assert read_plain(write(content), ["machine"]).texts("place").tolist() == ["Shaft 1", "Sump 2"]
