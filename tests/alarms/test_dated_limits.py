import pytest

from apps.alarms.answers import acknowledge
from apps.alarms.limits import edit_sensor
from apps.alarms.models import Alarm
from apps.sensors.charts import limit_lines
from apps.sensors.placements import limits_at
from apps.sensors.register import new_sensor
from apps.sensors.statistics import statistics
from minesafety.refusal import Refusal
from tests.alarms.judging import at, entries, feed
from tests.history import add_sensor, each_minute, upload

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def sensor(site, clock):
    """An alarm at minute 1 and a near miss at minute 3. It is now minute 10."""
    sensor = add_sensor(site, warning=None)
    feed(sensor, [0.1, 1.2, 0.1, 0.85, 0.1])
    clock(10)
    return sensor


def test_old_events_and_late_readings_keep_the_limit_then_in_force(sensor, engineer):
    assert edit_sensor(sensor, engineer.user, alarm=1.5, reason="New plan") is None
    feed(sensor, [1.3, 0.1, 1.3, 1.6, 0.1], first=8)
    assert entries("start_time", "limit") == [(1, 1.0), (8, 1.0), (11, 1.5)]
    assert [limits_at(sensor, at(minute)).alarm for minute in (9, 10)] == [1.0, 1.5]
    assert statistics(sensor, at(0), at(13)).seconds_beyond["alarm"] == 180
    drawn = {line["y0"]: line["beside"][0]["text"] for line in limit_lines(sensor, "y", at(0), at(13))}
    assert drawn == {1.0: "earlier alarm 1", 1.5: "alarm 1.5"}
    change = sensor.changes.first()
    assert (change.by, change.reason, change.since) == (engineer.user.username, "New plan", at(10))


def test_a_tighter_limit_rewrites_no_history_but_covers_readings_still_to_come(sensor):
    assert edit_sensor(sensor, None, alarm=0.8, reason="Gassier") is None
    feed(sensor, [0.85], first=6)
    assert entries("start_time", "limit") == [(1, 1.0), (6, 0.8)]


def test_easing_a_limit_ends_an_open_alarm_only_with_a_reading(sensor, clock):
    feed(sensor, [1.2], first=9)
    edit_sensor(sensor, None, alarm=1.5, reason="New plan")
    assert entries("cleared_time", start_time=at(9)) == [(None,)]
    feed(sensor, [1.2], first=11)
    assert entries("cleared_time", "limit", start_time=at(9)) == [(11, 1.0)]


@pytest.mark.parametrize(
    ("dating", "expected"), [({"correction": True}, [(1, 0.8), (3, 0.8)]), ({"since": at(2)}, [(1, 1.0), (3, 0.8)])]
)
def test_a_correction_or_a_date_applies_to_history_and_answers_carry_over(sensor, engineer, run_jobs, dating, expected):
    acknowledge(Alarm.objects.get(), engineer.user, "Roof fall")
    edit_sensor(sensor, None, alarm=0.8, reason="Typed wrongly", **dating)
    assert sensor.needs == "History not re-evaluated"
    run_jobs()
    assert entries("start_time", "limit") == expected
    assert "Roof fall" in Alarm.objects.current().get(start_time=at(1)).cause
    assert not sensor.site.sensors.get().needs


def test_a_first_set_up_applies_to_all_history(site, run_jobs):
    sensor = new_sensor(site, "T1", kind="methane")
    sensor.save()
    upload(sensor, each_minute([0.7, 0.1, 1.2, 0.1], first=-10))
    edit_sensor(sensor, None, preset="cn2025-longwall-face")
    run_jobs()
    assert entries("start_time", "limit") == [(-8, 1.0)]
    assert Alarm.objects.all().superseded().count() == 2


def test_earlier_limits_follow_a_change_of_unit(sensor, run_jobs):
    edit_sensor(sensor, None, alarm=1.5, reason="New plan")
    edit_sensor(sensor, None, unit="%LEL")
    run_jobs()
    assert [limits.alarm for limits in sensor.timeline.limits] == [20, 30]
    assert entries("start_time", "limit", "unit") == [(1, 1.0, "%")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, "give the reason"),
        ({"reason": "Soon", "since": at(11)}, "in the future"),
        ({"reason": "Both", "since": at(1), "correction": True}, "one or the other"),
    ],
)
def test_a_change_that_cannot_be_dated_or_explained_is_refused(sensor, change, cause):
    with pytest.raises(Refusal, match=cause):
        edit_sensor(sensor, None, alarm=1.5, **change)
    assert sensor.site.sensors.get().alarm == 1.0
