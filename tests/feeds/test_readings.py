import itertools
import json

import pytest
from django.db import OperationalError
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.alarms.models import Alarm
from apps.sensors import register, store
from apps.sensors.readings import Quality, Readings, now_ms
from apps.sensors.store import live
from apps.sites.tokens import create_token
from tests.feeds.conftest import API
from tests.history import MINUTE, START, add_sensor, upload

READING = {"sensor": "T1", "time": "2026-03-01T08:00:00Z", "value": 1.42}


def test_a_posted_exceedance_is_in_the_register_at_once_and_only_once(site, sender, engineer):
    sensor = add_sensor(site)
    assert [sender([READING]).status_code for _ in range(2)] == [201, 201]
    (alarm,) = engineer.get(f"{API}/alarms/?sensor=T1&level=alarm").json()["results"]
    assert (alarm["start"], alarm["peak"], alarm["historical"]) == ("2026-03-01T08:00:00+00:00", 1.42, False)
    assert len(store.read(sensor)) == 1


def test_valid_rows_are_stored_and_the_others_listed_for_the_sender_and_for_people(site, sender, engineer):
    faults = [{"value": "high"}, {"time": "\ud800\0"}, {"time": "2199-01-01"}, {"sensor": 7}, {"quality": "fine"}]
    response = sender([READING, *(READING | fault for fault in faults), [], READING | {"time": {}}])
    assert (response.status_code, response.json()["stored"], response.json()["retry"]) == (400, 1, False)
    assert [row["index"] for row in response.json()["refused"]] == [1, 2, 3, 4, 5, 6, 7]
    assert (site.sensors.get().last_value, site.sensors.get().needs) == (1.42, "Kind unknown")
    (health,) = engineer.get(f"{API}/feeds/").json()
    assert (health["name"], health["refused"], '"value": "high"' in health["refusals"][0]["text"]) == (
        "Gateway",
        7,
        True,
    )
    assert "1 unknown tag" in engineer.get("/sites/test-mine/feeds/").text


@pytest.mark.parametrize("body", ["{", "[" * 100_000, "{}", ""], ids=len)
def test_what_is_no_batch_is_refused_whole(site, sender, body):
    assert (sender(body).status_code, site.sensors.count()) == (400, 0)


def test_a_failing_database_asks_for_the_batch_again(sender, monkeypatch):
    def fail(*arguments):
        raise OperationalError("database is locked")

    monkeypatch.setattr(store, "append", fail)
    response = sender([READING])
    assert (response.status_code, response.json()["retry"], response["Retry-After"]) == (503, True, "1")


def test_a_full_site_still_takes_its_own_sensors(site, sender, monkeypatch):
    sensor = add_sensor(site)
    monkeypatch.setattr(register, "MOST_SENSORS", 1)
    assert [row["index"] for row in sender([READING | {"sensor": "X"}, READING]).json()["refused"]] == [0]
    assert len(store.read(sensor)) == 1


@pytest.mark.parametrize("value", ["null", "NaN"])
def test_no_value_is_a_bad_reading(site, sender, value):
    sender(json.dumps([READING]).replace("1.42", value))
    assert (site.sensors.get().last_value, site.sensors.get().last_quality_word) == (None, "bad")


@pytest.mark.parametrize("value", [">4", None, float("inf")])
def test_over_range_with_no_number_is_still_gas(site, sender, value):
    add_sensor(site)
    assert sender([READING | {"value": value, "quality": "over_range"}]).status_code == 201
    assert Alarm.objects.current().get(level="alarm").over_range


def test_times_may_be_numbers_and_the_repeated_hour_is_read_as_now(site, sender, clock):
    site.timezone, clock.now = "Europe/Warsaw", 1_792_891_800_000  # 02:30 for the second time, on 25 October 2026
    site.save()
    sender([READING | {"time": time} for time in ("2026-10-25T02:29:59", clock.now - 2000, clock.now / 1000 - 3)])
    assert (clock.now - store.read(site.sensors.get()).times).tolist() == [3000, 2000, 1000]


def test_an_imported_reading_from_the_future_does_not_blind_the_sensor(site, sender):
    sensor, now = add_sensor(site), now_ms()
    upload(sensor, Readings.of([now + 480 * MINUTE], [0.1]))
    sender([READING | {"time": now}])
    upload(sensor, Readings.of([START], [0.1]))
    assert (sensor.last_time, sensor.last_value) == (now, 1.42)
    assert Alarm.objects.current().open().filter(level="alarm").exists()


def test_a_feed_token_does_nothing_else(site, client):
    headers = {"Authorization": f"Token {create_token(site=site)}"}
    assert client.get(f"{API}/sensors/", headers=headers).status_code == 403


def test_quiet_sensors_cost_no_queries_even_when_late(site, sender, django_assert_max_num_queries):
    tags = [f"T{number}" for number in range(300)]
    register.add_sensors(site, [register.new_sensor(site, tag, kind="methane") for tag in tags])
    for second in (0, 2, 1, 1):
        with django_assert_max_num_queries(20 if second else 35):
            assert (
                sender([{"sensor": tag, "time": START + 1000 * second, "value": 0.1} for tag in tags]).status_code
                == 201
            )
    assert set(site.sensors.values_list("first_time", "last_time", "last_step")) == {(START, START + 2000, 2000)}


def test_a_hundred_alarms_in_one_batch_cost_few_queries(site, sender, django_assert_max_num_queries):
    tags = [f"T{number}" for number in range(100)]
    register.add_sensors(site, [register.new_sensor(site, tag, kind="methane") for tag in tags])
    for second, value in enumerate((0.1, 1.2, 1.3)):
        with django_assert_max_num_queries(40):
            sender([{"sensor": tag, "time": START + 1000 * second, "value": value} for tag in tags])
    assert Alarm.objects.current().filter(level="alarm", peak=1.3, events__kind="raised").count() == 100


def test_a_tightened_limit_holds_for_the_very_next_batch(site, sender, clock):
    sensor = add_sensor(site)
    sender([READING | {"time": START - 1000, "value": 0.6}])
    register.change_sensor(sensor, None, warning=0.4, alarm=0.5)
    sender([READING | {"time": START + 1000, "value": 0.6}])
    assert Alarm.objects.current().filter(level="alarm").get().limit == 0.5


rounds = itertools.count()
reading = st.tuples(
    st.integers(0, 2),
    st.integers(0, 11).map(lambda step: START + step * 20_000),
    st.sampled_from([0.1, 0.2, 0.75, 0.8, 0.95, 1.0, 1.7, None]),
    st.sampled_from([Quality.GOOD] * 6 + list(Quality)).map(lambda quality: quality.word),
)


@settings(max_examples=12)
@given(st.lists(reading, min_size=6, max_size=24), st.randoms(use_true_random=False))
def test_the_same_readings_give_the_same_alarms_in_one_batch_in_many_and_out_of_order(
    site, sender, monkeypatch, rows, random
):
    monkeypatch.setattr(live, "FEW_SENSORS", 1)  # so that they pass through the tail
    monkeypatch.setattr(live, "MOST_SMALL_CHUNKS", 2)
    monkeypatch.setattr("apps.alarms.ingest.EVALUATED_PER_COMMIT", 2)

    def outcome(rows, size):
        name = next(rounds)
        sensors = [add_sensor(site, f"{name}-{number}") for number in range(3)]
        for start in range(0, len(rows), size):
            batch = [(f"{name}-{number}", *rest) for number, *rest in rows[start : start + size]]
            assert sender([dict(zip([*READING, "quality"], row, strict=True)) for row in batch]).status_code == 201
            if random.random() < 0.3:
                store.tidy()
        facts = ("level", "basis", "start_time", "end_time", "cleared_time", "peak", "peak_time", "dips_ms")
        alarms = [sorted(sensor.alarms.current().values_list(*facts), key=str) for sensor in sensors]
        latest = site.sensors.filter(tag__startswith=f"{name}-").values_list("first_time", "last_time", "last_value")
        return alarms, list(latest), [store.read(sensor).times.tolist() for sensor in sensors]

    at_once = outcome(rows, len(rows))
    assert outcome(sorted(rows, key=lambda row: row[1]), 3) == at_once
    assert outcome(random.sample(rows + rows[:3], len(rows) + 3), 4) == at_once
