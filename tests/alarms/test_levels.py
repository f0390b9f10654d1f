"""Hovering, cut-off and restore, comparators, and the limits that are not a plain high reading."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.alarms import settling
from apps.alarms.evaluation import FACTS
from apps.alarms.ingest import ingest
from apps.alarms.models import Alarm
from apps.alarms.moves import move_sensor
from apps.sensors.readings import Quality, Readings
from apps.sensors.register import change_sensor
from apps.sensors.statistics import statistics
from tests.alarms.judging import at, entries, feed
from tests.history import add_sensor, each_minute, upload

tags = (f"S{number}" for number in itertools.count())


def under(site, preset, tag="T1", kind="methane", **fields):
    return add_sensor(site, tag, kind, warning=None, alarm=None, preset=preset, **fields)


def test_a_value_that_hovers_makes_one_alarm_at_once_with_its_exact_time_over_the_limit(site):
    sensor = add_sensor(site, warning=None)
    values = [0.97, 1.01, 0.98, 0.99, 1.02, 1.0, 0.96, 1.03, 0.95, 0.5]
    for minute, value in enumerate(values):
        feed(sensor, [value], minute)
        assert Alarm.objects.filter(cleared_time=None).count() == (1 <= minute < 9)
    assert entries("start_time", "end_time", "returned_time", "cleared_time", "peak") == [(1, 7, 8, 9, 1.03)]
    alarm = Alarm.objects.get()
    assert alarm.seconds_beyond == statistics(sensor, at(0), at(10)).seconds_beyond["alarm"] == 4 * 60
    assert [event.kind for event in alarm.events.order_by("pk")] == ["raised", "cleared"]


def test_ten_minutes_just_within_the_limit_end_an_alarm(site):
    upload(add_sensor(site, warning=None), each_minute([1.1, *[0.97] * 11, 1.1, 0.2]))
    assert entries("start_time", "cleared_time") == [(0, 11), (12, 13)]


def test_a_cut_off_is_an_alarm_too_and_lasts_until_the_restore_level(site):
    upload(under(site, "cn2025-drilling"), each_minute([0.3, 1.6, *[1.2] * 30, 1.0, 0.99]))
    assert entries("level", "start_time", "cleared_time") == [("alarm", 1, 2), ("cutoff", 1, 33)]


@pytest.mark.parametrize(
    ("preset", "unit", "value", "levels"),
    [
        ("cn2025-longwall-face", "%", 1.0, ["alarm"]),
        ("cn2025-longwall-face", "%LEL", 30, ["alarm", "cutoff"]),
        ("qld2017-shearer", "%", 1.0, []),
        ("qld2017-shearer", "%LEL", 25, ["alarm"]),
        ("qld2017-shearer", "%", 1.26, ["alarm", "cutoff"]),
        ("us-bleeder", "%", 2.0, []),
        ("us-working-place", "%", 1.5, ["alarm", "cutoff"]),
    ],
)
def test_each_law_has_its_own_comparator(site, preset, unit, value, levels):
    sensor = under(site, preset, unit=unit)
    feed(sensor, [value])
    assert [level for (level,) in entries("level")] == levels
    assert sensor.limits.level_at(value) == "".join(levels[-1:])


def test_air_speed_has_a_least_a_most_and_a_direction(site):
    feed(under(site, "cn2025-air-face", kind="air_speed"), [0.25, 4.0, 4.2, 2.0, 0.2, -0.9, 2.0])
    assert entries("rule", "start_time", "peak") == [("high", 2, 4.2), ("low", 4, -0.9), ("reversal", 5, -0.9)]
    assert "airflow reversed" in Alarm.objects.get(rule="reversal").title


def test_a_falling_barometer_warns_whichever_way_its_readings_come(site):
    values = np.interp(np.arange(400), [0, 60, 120, 400], [1010, 1010, 1008, 1008]).round(2)
    whole, parts = (add_sensor(site, tag, "pressure", None, None, fall_1h=1, fall_3h=3) for tag in "AB")
    upload(whole, each_minute(values))
    for first in (300, 100, 0, 200):
        feed(parts, values[first : first + 100], first)
    for sensor in (whole, parts):
        assert entries("rule", "level", "start_time", "end_time", "peak", sensor=sensor) == [
            ("fall_1h", "warning", 90, 150, 2.0)
        ]


@pytest.fixture
def belt(site):
    """Three CO sensors along a belt, with a methane sensor between the first two."""
    sensors = [under(site, "us-ams-co", tag, "co", ambient=3) for tag in ("C1", "C2", "C3")]
    for sensor in (sensors[0], add_sensor(site, "M"), *sensors[1:]):
        move_sensor(sensor, None, airway="Belt")
    return sensors


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
@pytest.mark.parametrize("deliver", [feed, lambda sensor, values: upload(sensor, each_minute(values))])
def test_two_consecutive_co_sensors_in_warning_make_an_alarm(belt, order, deliver):
    values = [[3, 8, 9, 9, 3, 3, 8, 3], [3, 3, 8, 11, 12, 3, 3, 3], [7.9, 3, 3, 3, 3, 3, 9, 3]]
    for index in order:
        deliver(belt[index], values[index])
    facts = ("sensor__tag", "partner", "start_time", "cleared_time", "peak", "limit")
    assert entries(*facts, level="alarm") == [("C2", "C1", 2, 4, 11, 8)]


def test_a_live_pair_is_one_row_and_a_handover_within_one_batch_is_none(belt):
    for minute, pair in enumerate([(9, 3), (3, 9), (9, 9), (9, 10), (3, 9)]):
        ingest(belt[0].site, {tag: each_minute([v], first=minute) for tag, v in zip(("C2", "C1"), pair, strict=True)})
    assert Alarm.objects.filter(rule="consecutive").count() == 1
    assert entries("start_time", "cleared_time", rule="consecutive") == [(2, 4)]


def test_a_backfilled_exceedance_is_unacknowledged_and_marked_late(site, clock):
    sensor = add_sensor(site, warning=None)
    clock(60)
    feed(sensor, [1.4], 60)
    feed(sensor, [0.2, 1.2, 0.2], 10)
    assert entries("start_time", "is_late", "is_historical", "acknowledged_at") == [
        (11, True, False, None),
        (60, False, False, None),
    ]


def test_a_stored_reading_from_the_far_future_does_not_end_a_live_alarm(site, clock):
    sensor = add_sensor(site, warning=None)
    upload(sensor, each_minute([0.1], first=480))
    feed(sensor, [1.4])
    assert entries("start_time", "cleared_time") == [(0, None)]


def test_an_open_alarm_is_carried_on_without_reading_all_of_it_again(site, monkeypatch):
    sensor = add_sensor(site)
    feed(sensor, [1.2] * 500)
    monkeypatch.setattr(settling, "compare", None)
    feed(sensor, [1.3, 0.95, 1.1, 0.1], 500)
    assert entries("level", "cleared_time", "dips_ms", "peak") == [
        ("warning", 503, 0, 1.3),
        ("alarm", 503, 60_000, 1.3),
    ]


samples = st.tuples(
    st.sampled_from([0.1, 0.75, 0.85, 0.95, 0.95, 1.0, 1.3, 1.7]), st.sampled_from([Quality.GOOD] * 12 + list(Quality))
)


@settings(max_examples=12)
@given(st.lists(samples, min_size=4, max_size=12), st.booleans(), st.randoms())
def test_one_batch_many_and_any_order_agree_under_dated_limits_and_calibration(site, rows, is_eventful, random):
    readings = Readings.of(at(0) + 240_000 * np.arange(len(rows)), *zip(*rows, strict=True))
    in_order = list(range(len(rows)))
    registers = []
    for batches in ([in_order], [[row] for row in in_order], [[row] for row in random.sample(in_order, len(rows))]):
        sensor = add_sensor(site, next(tags), cutoff=1.5, restore=0.9)
        if is_eventful:
            change_sensor(sensor, None, since=at(18), alarm=1.25)
            site.sensors.filter(pk=sensor.pk).update(calibration_spans=[[at(3), at(10)]], retirements=[at(30)])
        for batch in batches:
            ingest(site, {sensor.tag: readings[np.array(batch)]})
        registers.append(entries(*FACTS, sensor=sensor))
    assert registers[0] == registers[1] == registers[2]
