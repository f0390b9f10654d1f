import pytest

from minesafety.refusal import Refusal
from tests.datasets.files import zipped

HEAD, POINT = "140000000001;试验煤矿;2026-03-14 08:05:00~", "14000000000101MN0001001A01"


def live(minute, value=1.7, status=3):
    return f"{HEAD}{POINT};甲烷;工作面T1;{value};%CH4;{status};2026-03-14 08:{minute:02}:00~||"


def test_statistics_give_the_maximum_at_its_time(read):
    day = "2026-03-14 08:0"
    content = f"{HEAD}\r\n{POINT};甲烷;T1;%CH4;{day}0:00;{day}5:00;1.7;{day}2:09;0.2;{day}0:01;0.4;{day}5:01~\r\n||"
    assert read(content.encode("gbk")).rows == [("08:02:09", POINT, 1.7)]


def test_definitions_give_kind_and_limit(read):
    limits = "4;0;1.0;0.9;-0.01;-0.01;1.5;0.9;-0.01;-0.01"
    content = f"{HEAD}{POINT};01;001;0001;MN;%CH4;{limits};;;工作面T1;0;0;0;;2026-03-14 08:00:00~||"
    expected = {"name": "工作面T1", "kind": "methane", "unit": "%", "warning": None, "alarm": 1.0}
    expected |= {"cutoff": 1.5, "restore": 0.9}
    assert read(content, name="1_CDDY_20260314080500.txt").register == {POINT: expected}


def test_an_archive_of_minutes_is_one_table_and_names_an_incomplete_member(read):
    members = {f"1_CDSS_2026031408{minute:02}00.txt": live(minute) for minute in range(30)}
    result = read(zipped(members))
    assert (len(result.rows), len(result.report.tables)) == (30, 1)
    with pytest.raises(Refusal, match=r"083100.txt is incomplete"):
        read(zipped(members | {"1_CDSS_20260314083100.txt": live(31)[:-2]}))
