"""Exports as particular systems write them, and reports as people lay them out."""

import pytest

from apps.datasets.tables import text
from apps.datasets.tables.table import Question
from minesafety.refusal import Refusal
from tests.datasets.files import WIDE_ROWS, minutes

A, B = "2026-03-14 08:00:00", "2026-03-14 08:01:00"
T1, T2 = f"{A},0.42\n{B},1.62\n", f"{A},0.3\n{B},0.31\n"
ROWS = f"{A},0.42,0.3\n{B},1.62,0.31\n"


def long(header, row):
    cells = [(A, "T1", 0.42), (A, "T2", 0.3), (B, "T1", 1.62), (B, "T2", 0.31)]
    return f"{header}\n" + "".join(row.format(t=t, s=s, v=v) + "\n" for t, s, v in cells)


SAME = {
    "Campbell TOA5": "TOA5,Shaft,CR1000,1234,Std.32,CPU:gas,5678,Min1\nTIMESTAMP,RECORD,T1,T2\nTS,RN,%,%\n,,Smp,Smp\n"
    f"{A},0,0.42,0.3\n{B},1,1.62,0.31\n",
    "InfluxDB": long(
        "#default,_result,,,,,\n,result,_start,_time,_value,_field,_measurement",
        ",,2026-03-13 00:01:00,{t},{v},{s},gas",
    ),
    "PI Web API": long("Name,Timestamp,Value,Good", "{s},{t},{v},True"),
    "limits beside the value": long("Time,Sensor,Reading,Units,Low Alarm,Trip Alarm", "{t},{s},{v},%,1,2"),
    "raw and scaled": long("Time,Tag,Raw Value,Scaled Value", "{t},{s},3277,{v}"),
    "no alarm": long("time,tag,value,alarm state", "{t},{s},{v},None"),
    "a block for each sensor": f"Tag: T1\nTime,Value\n{T1}\nTag:,T2\nTime,Value\n{T2}",
    "blocks under bare tags": f"T1\nTime,Value\n{T1}\nT2\nTime,Value\n{T2}",
    "the date in the title": "Gas report\nDate:,14/03/2026\n\nTime,T1,T2\n08:00,0.42,0.3\n08:01,1.62,0.31\n",
    "a column for each time": f"Sensor,{A},{B}\nT1,0.42,1.62\nT2,0.3,0.31\n",
    "a Chinese daily sheet": "日期：2026-03-14\n测点,类型,08:00,08:01,最大值\n"
    "T1,甲烷,0.42,1.62,1.62\nT2,甲烷,0.3,0.31,0.31\n",
    "row names over the times": f"Tag,T1,T2\nDescription,Face,Return\nUnits,%,%\n{ROWS}",
    "PI DataLink pairs": f"T1,,T2,\n{A},0.42,{A},0.3\n{B},1.62,{B},0.31\n",
    "each row in one cell": "".join(f'"{line}"\n' for line in f"time,T1,T2\n{ROWS}".splitlines()),
    "a column of offsets": "time,utc_offset,T1,T2\n2026-03-14 16:00,+08:00,0.42,0.3\n"
    "2026-03-14 09:01,+01:00,1.62,0.31\n",
    "US Eastern winter time": "time,T1,T2\n" + ROWS.replace(" 08", " 03").replace(":00,", ":00 EST,"),
    "JavaScript dates": "time,T1,T2\n"
    + ROWS.replace("2026-03-14 08", "Sat Mar 14 2026 16").replace(":00,", ":00 GMT+0800 (China Standard Time),"),
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_readings_from_another_system(read, kind):
    assert read(SAME[kind]).rows == WIDE_ROWS


def test_a_report_dates_each_block(read):
    rows = read("日期：2026年3月13日\n时间,T1\n23:59,0.4\n日期：2026年3月14日\n时间,T1\n00:01,1.6\n").rows
    assert sorted(rows) == [("00:01:00", "T1", 1.6), ("2026-03-13 23:59:00", "T1", 0.4)]


def test_a_block_keeps_its_own_kind_and_unit(read):
    content = f"测点：001A01 类型：甲烷 单位：%LEL\n时间,值\n{T1}测点：001A02 类型：一氧化碳\n时间,值\n{T2}"
    assert read(content).sensors == {"001A01": ("methane", "%LEL"), "001A02": ("co", "")}


def test_a_later_block_never_lands_under_the_first_sensor(read):
    with pytest.raises(Refusal, match="Row 4 starts a second table"):
        read(f"Time,Value\n{T1}Tag: T2\nTime,Value\n{T2}")


def test_flags_beside_the_value(read):
    found = read(f"Tag,Time,Value,Questionable,Fault\nT1,{A},1.6,TRUE,0\nT1,{B},0,FALSE,1\n")
    assert [row[3] for row in found.rows] == ["uncertain", "bad"]


@pytest.mark.parametrize(
    ("content", "sensors"),
    [
        (f"time,LEL\n{T1}", {"LEL": ("methane", "%LEL")}),
        (f"time,CH4_LEL_T1\n{T1}", {"CH4_LEL_T1": ("methane", "%LEL")}),
        (f"time,CH4 (trips at 25% LEL)\n{T1}", {"CH4 (trips at 25% LEL)": ("methane", "")}),
        (f"time,tag,value\n{A},CO %,0.003\n", {"CO %": ("co", "%")}),
        (f"time,CH4,CH4\n{ROWS}", {"CH4": ("methane", ""), "CH4 (2)": ("methane", "")}),
        (f"time,CH4 make (m3/min)\n{T1}", {"CH4 make": ("unknown", "m3/min")}),
        (f"time,A1,A2\n,Face methane,Return CO\n,%,ppm\n{ROWS}", {"A1": ("methane", "%"), "A2": ("co", "ppm")}),
        (f"time,Location,Érték\n{A},North,1\n{B},South,2\n", {"North": ("unknown", ""), "South": ("unknown", "")}),
    ],
)
def test_sensors_kinds_and_units(read, content, sensors):
    assert read(content).sensors == sensors


def test_a_short_year_that_may_come_first_is_asked_about(read):
    content = "time,T1\n26-03-14 08:00,1\n26-03-15 08:00,1\n"
    with pytest.raises(Question, match="year may be first"):
        read(content)
    assert read(content, date_order="ymd").rows[0] == ("08:00:00", "T1", 1)


def test_words_and_blanks_far_down_a_column_of_numbers(read, monkeypatch):
    monkeypatch.setattr(text, "FIRST_BLOCK", 200)
    monkeypatch.setattr(text, "BLOCK", 200)
    found = read(f"time,T1\n{minutes(30)},\n\n2026-03-14 07:00:00,\n{minutes(30)}{A},>4\n{B},Bad Input\n")
    assert found.rows[-2:] == [("08:00:00", "T1", 4, "over_range"), ("08:01:00", "T1", None, "bad")]
    assert (len(found.rows), found.report.notes) == (62, [])


def test_hundreds_of_unreadable_rows_are_not_a_few(read):
    with pytest.raises(Refusal, match=r"Row 1402, column “T1”: “oops”.*101 of 1,501"):
        read(f"time,T1\n{minutes(1400)}{minutes(101, 'oops')}")
