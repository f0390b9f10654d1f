import pytest
from django.conf import settings

from apps.alarms.models import Alarm
from apps.feeds import health, heartbeats
from apps.feeds.watchdog import Watchdog
from apps.heating.models import SamplingPoint
from apps.sensors import store
from apps.sensors.lines import line_of
from apps.sensors.quality import DataQuality
from tests.feeds.watched import TAGS, Mine
from tests.history import START, add_sensor, each_minute, upload


@pytest.fixture
def mine(site, sender, clock):
    return Mine(site, sender, clock)


def test_a_silent_sensor_is_an_alarm_until_it_reports(mine):
    mine.run(80, TAGS[1:])
    assert mine.open == []
    mine.run(40, TAGS[1:])
    assert mine.open == ["T0 is silent"]
    mine.run(20)
    assert (mine.open, mine.site.alerts.get().needs_answer) == ([], True)


def test_a_lost_feed_is_one_alarm_and_leaves_an_exceedance_open(mine):
    mine.run(20, TAGS[:20], T3={"value": 1.6})  # it stops in the middle of a scan
    mine.run(160, [])
    assert mine.open == ["The feed “Gateway” is lost"]
    assert Alarm.objects.current().open().get(level="alarm").sensor.tag == "T3"
    assert [(one.state, one.silent) for one in health.feeds_of(mine.site)] == [("lost", 30)]
    mine.run(20, TAGS[:1])  # and comes back by degrees, but for one sensor
    mine.run(100, TAGS[:-1])
    assert (mine.open, mine.site.alerts.count()) == (["T29 is silent"], 2)


def test_sensors_that_fail_together_share_an_alarm_that_absorbs_no_later_one(mine):
    mine.run(120, TAGS[:15])
    mine.run(120, TAGS[1:15])
    assert mine.open == ["15 sensors are silent", "T0 is silent"]
    mine.run(20, TAGS[:-1])
    assert mine.open == ["T29 is silent"]


def test_only_good_readings_end_a_fault_or_an_over_range(mine):
    mine.run(20, T0={"value": None}, T1={"value": 4, "quality": "over_range"})
    assert mine.open == ["T0 is faulty", "T1 is over range"]
    mine.run(60, T0={"quality": "calibration"}, T1={"value": None})
    assert mine.open == ["T0 is faulty", "T1 is faulty", "T1 is over range"]
    mine.run(20)
    assert mine.open == ["T1 is faulty"]  # it may only be flickering
    mine.run(20)
    assert mine.open == []


@pytest.mark.parametrize(("quality", "title"), [("over_range", "T0 is over range"), ("bad", "T0 is faulty")])
def test_a_failure_between_two_looks_is_one_alert_even_in_a_late_batch_that_is_sent_again(mine, quality, title):
    since = mine.clock.now
    rows = [{"sensor": "T0", "time": since + step, "value": 0.1} for step in (1, 2)]
    rows[0] |= {"value": None, "quality": quality}
    mine.run(40, TAGS[1:])
    mine.sender(rows)
    mine.run(20)
    assert mine.open == [title]
    mine.run(20)
    mine.sender(rows)
    mine.run(20)
    assert (mine.open, mine.site.alerts.get().needs_answer) == ([], True)


def test_many_faults_between_two_looks_share_an_alert(mine):
    mine.sender([{"sensor": tag, "time": mine.clock.now + 1, "value": None} for tag in TAGS])
    mine.run(60)
    assert (mine.open, mine.site.alerts.get().title) == ([], "30 sensors are faulty")


def test_a_change_only_value_does_not_stand_through_the_servers_downtime(mine):
    mine.site.sensors.filter(tag="T0").update(hold_seconds=7200)
    mine.run(120, TAGS[1:])
    stopped, mine.watchdog = mine.clock.now, Watchdog()
    assert mine.open == []
    mine.clock.now += 600_000
    mine.run(100, TAGS[1:])
    assert mine.open == ["T0 is silent"]
    mine.run(20)
    sensor, period = mine.site.sensors.get(tag="T0"), (START + 20_000, mine.clock.now + 1000)
    gap = [stopped + 10_000, mine.clock.now]
    assert [[one.start, one.end] for one in DataQuality(sensor, *period).gaps.longest] == [gap]
    assert (line_of(sensor, store.summarise(sensor, *period), *period).gaps.tolist(), mine.open) == ([gap], [])


def test_refused_readings_are_an_alarm(mine):
    mine.sender([{"sensor": "T0", "time": mine.clock.now + 3_600_000, "value": 2}])
    mine.run(20)
    assert mine.open == ["Readings from “Gateway” are refused"]


def test_the_servers_downtime_is_a_gap_and_no_flood(mine, engineer):
    stopped = mine.clock.now
    mine.clock.now, mine.watchdog = stopped + 3_600_000, Watchdog()
    assert len(health.server_faults()) == len(heartbeats.PARTS)
    mine.run(20, [])
    mine.run(80)
    assert [(gap.start_time, gap.seconds) for gap in health.outages(START, mine.clock.now)] == [(stopped, 3620)]
    assert [(alert.title, alert.needs_answer) for alert in mine.site.alerts.all()] == [
        ("The server was down for 60 min", True)
    ]
    assert len(engineer.get("/api/v1/sites/test-mine/server/").json()["outages"]) == 1


def test_a_dead_worker_and_a_failing_check_are_alarms_and_stop_nothing_else(mine, settings):
    settings.WATCHDOG_CHECKS = ["apps.missing", *settings.WATCHDOG_CHECKS]
    mine.run(120, TAGS[1:], parts=heartbeats.PARTS.keys() - {"live"})
    dead = "The live worker is not running, so forecasts are out of date."
    assert mine.open == ["T0 is silent", dead, "The watchdog's check of apps.missing keeps failing."]
    assert health.server_faults() == [dead]


def test_a_loop_that_hangs_or_cannot_judge_everything_is_an_alarm(mine, monkeypatch):
    def run(loops, seconds):
        for _ in range(seconds // 20):
            for turn in loops:
                turn()
            mine.run(20)
        return mine.open

    monkeypatch.setattr("apps.feeds.watchdog.MOST_LOOKS_AT_A_LOOP", 1)
    mine.site.fire_zones.create(name="Belt", changed_time=0)
    SamplingPoint.objects.create(site=mine.site, name="Goaf")
    fire, heating = map(mine.watchdog.loop, settings.WATCHDOG_LOOPS)
    failing = [f"The watchdog's check of {name} keeps failing." for name in ("fire", "heating")]
    assert run([fire, heating], 60) == []
    assert run([heating], 40) == failing[:1]
    assert run([fire, heating], 20) == []
    monkeypatch.setattr("apps.fire.judging.judge_live", None)
    monkeypatch.setattr("apps.heating.series.newest_reading", None)
    assert run([fire, heating], 40) == failing


def test_uploaded_retired_and_disconnected_sensors_raise_no_silence(mine, member):
    upload(add_sensor(mine.site, "Uploaded"), each_minute([0.1, 0.1], first=-100))
    mine.site.sensors.filter(tag="T0").update(is_retired=True)
    mine.run(120, TAGS[1:])
    member(4).delete(f"/api/v1/sites/test-mine/feeds/{mine.site.feeds.get().pk}/")
    mine.run(120, [])
    assert not mine.site.alerts.exists()
