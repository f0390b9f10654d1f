from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.datasets.tables import text

CHANGES = {"Europe/Warsaw": datetime(2026, 10, 25, 1), "Australia/Sydney": datetime(2026, 4, 4, 16)}
ORDERS = {"time": lambda row: row[:2], "sensor": lambda row: row[1::-1]}


@given(
    zone=st.sampled_from(sorted(CHANGES)),
    step=st.sampled_from([10, 30, 60]),
    order=st.sampled_from(sorted(ORDERS)),
    newest_first=st.booleans(),
)
def test_the_repeated_hour_is_told_apart_in_any_row_order(read, monkeypatch, zone, step, order, newest_first):
    monkeypatch.setattr(text, "FIRST_BLOCK", 400)
    monkeypatch.setattr(text, "BLOCK", 100)
    times = [CHANGES[zone] + timedelta(minutes=minute) for minute in range(-180, 180, step)]
    truth = [(time, tag, number) for number, time in enumerate(times) for tag in ("T1", "T2")]
    lines = [
        f"{time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M},{tag},{value}\n"
        for time, tag, value in sorted(truth, key=ORDERS[order], reverse=newest_first)
    ]
    result = read("time,tag,value\n" + "".join(lines), timezone=zone)
    assert result.rows == [(str(time), tag, value) for time, tag, value in truth]


def test_a_sensor_that_reports_once_follows_the_others(read):
    rows = [("02:10", "T1"), ("02:50", "T1"), ("02:10", "T1"), ("02:20", "T2"), ("03:10", "T1")]
    content = "time,tag,value\n" + "".join(f"2026-10-25 {time},{tag},1\n" for time, tag in rows)
    assert ("2026-10-25 01:20:00", "T2", 1) in read(content, timezone="Europe/Warsaw").rows


@pytest.mark.parametrize(("time", "note"), [("2026-03-29 02:30", "do not exist"), ("2026-10-25 02:30", "went back")])
def test_a_doubtful_time_keeps_its_reading_and_is_pointed_out(read, time, note):
    result = read(f"time,T1\n{time},1.6\n", timezone="Europe/Warsaw")
    assert len(result.rows) == 1
    assert note in result.report.notes[0]
