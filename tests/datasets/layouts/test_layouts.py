import pytest

from apps.datasets.layouts.mapping import Known
from apps.datasets.tables import text
from apps.datasets.tables.table import Question
from minesafety.refusal import Refusal
from tests.datasets.files import WIDE, WIDE_ROWS, minutes, workbook

A, B = "2026-03-14 08:00", "2026-03-14 08:01"
CELLS = [(A, "T1", 0.42), (A, "T2", 0.3), (B, "T1", 1.62), (B, "T2", 0.31)]


def long(header, row):
    return f"{header}\n" + "".join(row.format(t=t, s=s, v=v, n=n + 1) + "\n" for n, (t, s, v) in enumerate(CELLS))


def wide(header, row):
    return f"{header}\n{row.format(t=A, m=0, a=0.42, b=0.3)}\n{row.format(t=B, m=1, a=1.62, b=0.31)}\n"


SAME = {
    "Polish": long("Lp.;Czujnik;Wartość;Czas;Stan", "{n};{s};{v};{t};Dobry").replace("0.", "0,").encode("cp1250"),
    "German": long("Zeitstempel;Messstelle;Messwert;Einheit;Qualität", "{t};{s};{v};Vol.-%;gut").encode("cp1252"),
    "Russian": long("Время;Датчик;Значение;Состояние", "{t};{s};{v};Норма").encode("cp1251"),
    "Spanish": long("Fecha y hora,Sensor,Valor,Calidad", "{t},{s},{v},Buena"),
    "Chinese": long("序号,测点号,安装地点,监测值(%),状态,记录时间", "{n},{s},回风巷,{v},正常,{t}").encode("gbk"),
    "a language that we lack": long("Idő,Érzékelő,Érték", "{t},{s},{v}"),
    "no header": long("", "{s},{t},{v}"),
    "place for a tag": long("Location,Time,Reading", "{s},{t},{v}"),
    "an id and a tag": long("id,sensor_id,ts,value", "{n},{s},{t},{v}"),
    "gas for a heading": long("Sensor,Time,CH4 (%)", "{s},{t},{v}"),
    "AVEVA": long("DateTime,TagName,Value,vValue,Quality,QualityDetail,OPCQuality", "{t},{s},{v},{v},0,192,192"),
    "long statistics": long("tag,start,end,mean,max,min", "{s},{t},2026-03-14 08:05,0.2,{v},0.1"),
    "readings called data": long("time,tag,data", "{t},{s},{v}"),
    "database ids": long("id,time,tag,value", "{n}0,{t},{s},{v}"),
    "an alarm flag": long("time,tag,CH4,alarm", "{t},{s},{v},0"),
    "one station": wide("Station,time,T1,T2", "North,{t},{a},{b}"),
    "date and time in a language that we lack": wide("Päivä,Kello,T1,T2", "14.3.2026,8:0{m},{a},{b}"),
    "intervals": wide("Date,Time,T1,T2", "2026-03-14,08:0{m}-08:05,{a},{b}"),
    "dated intervals": wide("时间,T1,T2", "{t}:00 ~ 2026-03-14 08:05:00,{a},{b}"),
    "zone in the title": wide("Time zone: UTC+08:00\nFrom 1;2~3;\ntime,T1,T2", "2026-03-14 16:0{m},{a},{b}"),
    "pandas index": wide(",time,T1,T2", "{m},{t},{a},{b}"),
    "unnamed time": wide(",T1,T2", "{t},{a},{b}"),
    "time last": wide("T2,T1,when", "{b},{a},{t}"),
    "remarks": wide("time,T1,T2,Who", "{t},{a},{b},Anna"),
    "German date parts": wide("Tag;Monat;Jahr;Stunde;Min;T1;T2", "14;3;2026;8;{m};{a};{b}"),
    "date, hour, minute": wide("date,hour,minute,T1,T2", "14.03.2026,8,{m},{a},{b}"),
    "date at midnight": wide("Data;Godzina;T1;T2", "2026-03-14 00:00:00;08:0{m};{a};{b}"),
    "dummy date": wide("Date,Time,T1,T2", "2026-03-14,1899-12-30 08:0{m}:00,{a},{b}"),
    "stated zone": wide("Time (UTC+8),T1,T2", "2026-03-14 16:0{m},{a},{b}"),
    "local and UTC": wide("Local time,UTC,T1,T2", "2026-03-14 16:0{m},{t},{a},{b}"),
    "descriptions and units": wide("time,T1,T2\n,Face,Return\n,%,%", "{t},{a},{b}"),
    "group names": wide("Details,Gas,\ntime,T1,T2", "{t},{a},{b}"),
    "named statistics": wide("time,T1_avg,T1_max,T1_min,Max T2,Mean T2", "{t},0.2,{a},0.1,{b},0.2"),
    "Chinese statistics": wide("时间,T1平均值,T1最大值,T2平均值,T2最大值", "{t},0.2,{a},0.2,{b}"),
    "two tiers": wide("Time,T1,,T2,\n,mean,max,mean,max", "{t},0.2,{a},0.2,{b}"),
    "two tiers, time below": wide(",T1,,T2,\nTime,Value,Status,Value,Status", "{t},{a},OK,{b},OK"),
    "a time for each": wide("T1 Time;T1 ValueY;T2 Time;T2 ValueY", "{t};{a};{t};{b}"),
    "alarm flags": wide("time,T1,T1 alarm,T2", "{t},{a},{m},{b}"),
    "units in cells": wide("time,T1,T2", "{t},{a}%,{b} %CH4"),
    "a sheet for each": workbook(
        {s: [["Time", "Value"], *([t, v] for t, x, v in CELLS if x == s)] for s in ("T1", "T2")}
    ),
}


@pytest.mark.parametrize("kind", SAME)
def test_the_same_readings_laid_out_another_way(read, kind):
    result = read(SAME[kind])
    assert (result.rows, result.report.unreadable) == (WIDE_ROWS, [])


def test_statistics_store_the_hazardous_figure_at_its_own_time(read):
    content = "tag,type,start,max,max time,min,min time,mean\n" + "".join(
        f"{tag},{kind},{A},{high},{A}:10,{low},{A}:20,1\n"
        for tag, kind, high, low in [("T1", "CH4", 1.6, 0.2), ("O", "oxygen", 21, 17), ("V", "", 2, 0.1)]
    )
    result = read(content, known={"V": Known("air_speed", "m/s", falling=True)})
    assert result.rows == [("08:00:10", "T1", 1.6), ("08:00:20", "O", 17), ("08:00:20", "V", 0.1)]


def test_a_blank_maximum_falls_back_to_the_mean(read):
    assert read(f"time,T1 max,T1 mean\n{A},,1.2\n{B},1.6,1\n").rows == [
        ("08:00:00", "T1", 1.2),
        ("08:01:00", "T1", 1.6),
    ]


@pytest.mark.parametrize(
    "content",
    [f"time,station,CH4,CO\n{A},S1,0.4,3\n", f"time,station,gas,value\n{A},S1,CH4,0.4\n{A},S1,CO,3\n"],
)
def test_a_station_with_several_gases_is_several_sensors(read, content):
    assert read(content).sensors == {"S1 CH4": ("methane", ""), "S1 CO": ("co", "")}


def test_a_lone_value_column_is_named_by_the_title_or_the_file(read):
    assert read(f"测点编号：001040\n时间,监测值\n{A},0.4\n").rows == [("08:00:00", "001040", 0.4)]
    assert read(f"time,value\n{A},0.4\n", name="T7.csv").rows == [("08:00:00", "T7", 0.4)]


@pytest.mark.parametrize(
    ("heading", "tag", "kind", "unit"),
    [
        ("T1 CH4 (%LEL)", "T1 CH4", "methane", "%LEL"),
        ("T1 [% LEL]", "T1", "methane", "%LEL"),
        ("T1 (%CH4)", "T1", "methane", "%"),
        ("CH4_LEL", "CH4", "methane", "%LEL"),
        ("CO2_ppm", "CO2", "co2", "ppm"),
        ("Метан, % об.", "Метан", "methane", "%"),
        ("回风一氧化碳（ppm）", "回风一氧化碳", "co", "ppm"),
        ("O₂ %", "O₂", "o2", "%"),
        ("Intake (°F)", "Intake", "temperature", "°F"),
        ("Methane pipe pressure (kPa)", "Methane pipe pressure", "pressure", "kPa"),
        ("Current (A)", "Current", "current", "A"),
        ("Fan (A)", "Fan (A)", "unknown", ""),
        ("Conveyor 2", "Conveyor 2", "unknown", ""),
        ("MM263", "MM263", "methane", ""),
    ],
)
def test_kinds_and_units_in_headings(read, heading, tag, kind, unit):
    assert read(f"time;{heading}\n{A};1\n").sensors == {tag: (kind, unit)}


def test_a_unit_in_the_title_serves_columns_that_state_none(read):
    assert read(f"Unit: %LEL\ntime,T1,CO (ppm)\n{A},32,4\n").sensors == {"T1": ("methane", "%LEL"), "CO": ("co", "ppm")}


def test_a_sensor_may_be_named_like_a_quality_column(read):
    assert read(f"time,T1,Q\n{A},0.4,21.5\n").rows == [("08:00:00", "Q", 21.5), ("08:00:00", "T1", 0.4)]


def test_tags_find_their_sensors_despite_case_and_lost_zeros(read):
    known = {"001040": Known(), "T2": Known()}
    assert set(read(f"time,1040,t2\n{A},1,2\n", known=known).sensors) == {"001040", "T2"}


def test_corrections(read):
    result = read(WIDE, columns={"T2": "ignore"}, sensors={"T1": {"tag": "Face", "kind": "co", "unit": "ppm"}})
    assert result.sensors == {"Face": ("co", "ppm")}


def test_numbers_with_no_heading_are_asked_about(read):
    content = f"time,T1,\n{A},1,62\n"
    with pytest.raises(Question, match="Column 3"):
        read(content)
    assert read(content, columns={"column 3": "ignore"}).rows == [("08:00:00", "T1", 1)]


def test_a_day_above_twelve_anywhere_in_the_file_settles_the_order(read, monkeypatch):
    monkeypatch.setattr(text, "FIRST_BLOCK", 400)
    rows = "".join(f"03/{day:02}/2026 {hour}:00,0.4\n" for day in range(1, 15) for hour in range(9))
    assert ("2026-03-02 00:00:00", "T1", 0.4) in read(f"time,T1\n{rows}").rows
    assert read(f"time,T1\n{rows}").report.tables[0]["date_order"] == "mdy"


def test_a_few_unreadable_rows_are_listed_and_many_refuse_the_file(read):
    faults = f"2026-03-14 8h,1.7\n{B};1.8\n,1.9\n2026-03-14 09:00,1.6.2\n"
    result = read(f"time,T1\n{faults}{minutes(50)}")
    assert sorted(entry.row for entry in result.report.unreadable) == [2, 3, 4, 5]
    assert ("09:00:00", "T1", None, "bad") in result.rows
    with pytest.raises(Refusal, match="Row 3, column “T1”: “abc” is not a number"):
        read(WIDE.replace("1.62", "abc"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("time,T1\n08:00,0.4\n", "no dates"),
        ("time,T1\nnoon,0.4\n", "Row 2, column “time”: “noon”"),
        (f"time,T1\n{A},\n", "no readings"),
        (f"time,tag,value\n{A},,1.6\n{A},T1,0.3\n", "names no sensor"),
    ],
)
def test_refusals(read, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)
