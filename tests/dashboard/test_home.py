import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from apps.alarms.answers import acknowledge
from apps.alarms.ingest import ingest
from apps.anomalies.searches import search_again
from apps.dashboard import survey
from apps.datasets import uploads
from apps.datasets.layouts.mapping import Mapping
from apps.feeds.heartbeats import WATCHDOG, beat
from apps.jobs.queue import enqueue
from apps.sensors.readings import Quality, Readings, now_ms, to_ms
from apps.sensors.register import new_sensor
from apps.training.runs import start_run
from apps.training.versions import active_version
from minesafety.refusal import Refusal
from tests.history import MINUTE, add_sensor, each_minute, upload

HOME = "/sites/test-mine/"


def feed(site, tag, values, quality=Quality.GOOD, minutes_ago=0):
    """A reading each minute, with the quality of the last one given."""
    times = to_ms(timezone.now()) - MINUTE * (minutes_ago + np.arange(len(values))[::-1])
    ingest(site, {tag: Readings.of(times, values, [Quality.GOOD] * (len(values) - 1) + [quality])})


@pytest.fixture
def status(engineer):
    def ask():
        found = engineer.get("/api/v1/sites/test-mine/status/").json()
        assert found["headline"] in engineer.get(HOME).text
        return found

    return ask


@pytest.fixture
def t1(site, running):
    return add_sensor(site)


def test_an_empty_site_says_what_to_do(engineer, status):
    assert "Import files" in engineer.get(HOME).text
    assert status()["state"] != "normal"


def test_fresh_good_readings_within_confirmed_limits_are_all_right(site, t1, status):
    feed(site, "T1", [0.2, 0.3, 0.2], minutes_ago=2)  # a missed reading and the feed's delay
    assert (status()["headline"], status()["sensors"][0]["state"]) == ("All right", "normal")


def test_it_is_not_all_right_while_the_watchdog_is_down(site, t1, status):
    feed(site, "T1", [0.2, 0.2])
    beat(WATCHDOG, 0)
    assert (status()["state"], status()["headline"]) == ("attention", "The server is not fully running")


def test_uploads_alone_say_when_the_data_ends(t1, status):
    upload(t1, each_minute([0.2, 1.5, 0.2]))
    found = status()
    assert (found["state"], found["headline"]) == ("past", "Data ends at 2026-03-14 08:02")
    assert (found["unacknowledged_count"], found["sensors"][0]["reasons"]) == (0, [])


def test_an_upload_that_ends_in_alarm_shows_it(t1, status):
    upload(t1, each_minute([0.2, 1.5]))
    found = status()
    assert (found["state"], found["open_count"]) == ("alarm", 1)
    assert found["headline"].startswith("Data ends at") and "T1 in alarm" in found["detail"]


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ({"minutes_ago": 4}, "Silent"),
        ({"minutes_ago": -60}, "Dated in the future"),
        ({"quality": Quality.BAD}, "Faulty"),
        ({"quality": Quality.CALIBRATION}, "Calibrating"),
        ({"quality": Quality.UNCERTAIN}, "Uncertain reading"),
    ],
)
def test_a_doubtful_reading_is_never_normal(site, t1, status, last, reason):
    feed(site, "T1", [0.2, 0.2, 0.2], **last)
    found = status()
    assert (found["state"], found["sensors"][0]["reasons"]) == ("attention", [reason])


def test_a_sensor_that_is_not_settled_is_never_normal(site, t1, status):
    new_sensor(site, "T2", kind="methane").save()
    feed(site, "T2", [0.1, 0.1])
    feed(site, "X", [0.1, 0.1])
    reasons = {one["sensor"]: one["reasons"] for one in status()["sensors"] if one["state"] == "attention"}
    assert reasons == {"T1": ["No readings"], "T2": ["Limits unconfirmed"], "X": ["Kind unknown"]}


def test_neither_silence_nor_a_fault_ends_an_alarm(site, t1, status):
    feed(site, "T1", [0.2, 1.5, 0.0], Quality.BAD, minutes_ago=30)
    [sensor] = status()["sensors"]
    assert (sensor["state"], sensor["reasons"], sensor["is_current"]) == ("alarm", ["Alarm", "Silent", "Faulty"], False)


def test_an_alarm_that_has_ended_waits_for_its_acknowledgement(site, t1, engineer, status):
    feed(site, "T1", [0.2, 1.5, 0.2])
    assert status()["headline"] == "1 alarm to acknowledge"
    acknowledge(t1.alarms.get(), engineer.user)
    assert status()["headline"] == "All right"


def test_the_worst_come_first_and_queries_do_not_grow_with_the_site(site, engineer, status):
    def queries():
        with CaptureQueriesContext(connection) as made:
            engineer.get(HOME)
        return len(made)

    for tag, last in {"X": 0.2, "Y": 0.9, "Z": 1.5}.items():
        add_sensor(site, tag)
        feed(site, tag, [0.2, last])
    few = queries()
    for number in range(40):
        add_sensor(site, f"A{number:02}")
        feed(site, f"A{number:02}", [1.5, 0.2], Quality.BAD if number == 39 else Quality.GOOD)
    assert queries() == few + 2  # the alarms no longer fit the list, so they are counted apart
    assert [one["sensor"] for one in status()["sensors"][:4]] == ["A39", "Z", "Y", "A00"]


def test_a_lost_feed_adds_no_query_for_each_sensor_and_downtime_ends_a_held_value(site, django_assert_max_num_queries):
    for number in range(20):
        feed(site, f"T{number}", [0.2, 0.2], minutes_ago=10)
    site.sensors.update(hold_seconds=3600)
    site.sensors.filter(tag="T7").update(unwatched_times=[now_ms() - 5 * MINUTE])
    with django_assert_max_num_queries(6):
        found = survey.conditions(site, [], now_ms(), is_live=True)
    assert [one.sensor.tag for one in found.values() if "Silent" in one.reasons] == ["T7"]


def refuse(job):
    raise Refusal("The disk is full.")


def test_jobs_and_waiting_uploads_are_listed(site, status, run_jobs):
    enqueue(site, f"{__name__}.refuse", "Tidy up")
    run_jobs()
    enqueue(site, f"{__name__}.refuse", "Later work")
    uploads.receive(site, None, [ContentFile(b"time,T1\n", "day.csv")], Mapping())
    texts = [chore["text"] for chore in status()["chores"]]
    assert texts == ["Tidy up: The disk is full.", "1 upload not yet imported", "Later work"]


def test_the_page_refreshes_itself_and_says_when_it_cannot(site, t1, engineer_page, live_server):
    feed(site, "T1", [0.2, 0.2], minutes_ago=1)
    engineer_page.goto(live_server.url + HOME)
    expect(engineer_page.locator("h1")).to_have_text("All right")
    feed(site, "T1", [1.5])
    expect(engineer_page.locator("h1")).to_have_text("T1 in alarm")
    (counts := engineer_page.get_by_role("link", name="to acknowledge")).focus()
    engineer_page.context.set_offline(True)
    expect(engineer_page.locator("#offline")).to_be_visible()
    engineer_page.context.set_offline(False)
    expect(engineer_page.locator("#offline")).to_be_hidden()
    expect(counts).to_be_focused()
    site.members.all().delete()
    expect(engineer_page.locator("#offline")).to_be_visible()


def test_a_predicted_alert_is_a_lower_class_and_hides_nothing(site, t1, engineer, status, run_jobs, monkeypatch):
    frozen = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: frozen)  # or slow training would leave the sensor stale
    feed(site, "T1", 0.3 + 0.1 * np.sin(np.arange(4000) / 9), minutes_ago=1)
    start_run(site, "forecast", None, model="linear")
    run_jobs()
    [sensor] = status()["sensors"]
    assert sensor["state"] == "normal" and sensor["forecast"]["low"] <= sensor["forecast"]["high"]

    now = to_ms(timezone.now())
    alert = {"level": "alarm", "limit": 1, "chance": 0.7, "raised_time": now, "renewed_time": now}
    site.predicted_alerts.create(sensor=t1, version=active_version(site, "forecast"), **alert)
    found = status()
    assert (found["state"], found["alarms"], found["predicted_alerts"][0]["chance"]) == ("forecast", [], 0.7)
    assert "Predicted, not measured" in engineer.get(HOME).text

    feed(site, "T1", [0.9])
    assert (status()["state"], status()["sensors"][0]["forecast"]) == ("warning", None)  # it expected a fall
    assert "Do not count on a fall" in engineer.get(HOME + "forecasts/").text


def test_a_sensor_that_is_flat_while_its_neighbour_moves_is_not_normal(transactional_db, site, t1, status, run_jobs):
    add_sensor(site, "T2")
    waves = (0.4 + 0.25 * np.sin(np.arange(3000) / 9)).round(2)
    feed(site, "T1", np.r_[waves[:-300], [0.2] * 300])
    feed(site, "T2", waves)
    search_again(site, site.sensors.first().first_time, to_ms(timezone.now()))
    run_jobs()
    assert [one["reasons"] for one in status()["sensors"]] == [["May be stuck"], []]
