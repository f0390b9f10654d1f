from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.sensors.readings import to_ms
from apps.sites.shifts import set_shifts, shift_at

HOUR = 3_600_000
SCHEDULE = "/api/v1/sites/test-mine/report-schedule/"


def test_a_night_shift_crosses_midnight_and_follows_the_clock(site):
    site.timezone = "Europe/Warsaw"
    set_shifts(site, [("Nocna", time(22)), ("Ranna", time(6)), ("Popołudniowa", time(14))])
    shift = shift_at(site, to_ms(site.parse_time("2026-03-29T01:00")))
    assert (shift.name, shift.start) == ("Nocna", to_ms(site.parse_time("2026-03-28T22:00")))
    assert shift.end - shift.start == 7 * HOUR


@given(starts=st.sets(st.integers(0, 47), min_size=1, max_size=4), offset=st.integers(0, 48 * HOUR))
def test_shifts_leave_no_moment_out_even_when_the_clock_changes(site, starts, offset):
    site.timezone = "Europe/Warsaw"
    set_shifts(site, [(str(start), time(start // 2, start % 2 * 30)) for start in starts])
    for day in ("2026-03-28", "2026-10-24"):
        moment = to_ms(site.parse_time(day)) + offset
        shift = shift_at(site, moment)
        assert shift.start <= moment < shift.end == shift_at(site, shift.end).start


def test_the_page_sets_shifts_and_skips_empty_rows(engineer):
    engineer.post(
        "/sites/test-mine/reports/schedule/", {"name": ["Early", "", "Late"], "start": ["06:00", "", "18:00"]}
    )
    assert engineer.get(SCHEDULE).json()["shifts"] == [
        {"name": "Early", "start": "06:00"},
        {"name": "Late", "start": "18:00"},
    ]


@pytest.mark.parametrize(("start", "cause"), [("06:00", "same time"), ("6 am", "such as 06:00")])
def test_a_refusal_changes_nothing(engineer, start, cause):
    before, shifts = engineer.get(SCHEDULE).json(), [{"name": "A", "start": "06:00"}, {"name": "B", "start": start}]
    assert cause in engineer.patch(SCHEDULE, {"kinds": ["daily"], "shifts": shifts}, "application/json").text
    assert engineer.get(SCHEDULE).json() == before
