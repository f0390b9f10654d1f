"""The server's clock jumps. Only the product's reading of it is moved."""

import uuid

import pytest

from apps.alarms.calibration_mode import end_calibration, start_calibration
from apps.alarms.models import Alarm
from apps.alarms.shelving import shelve
from apps.feeds import health
from apps.feeds.watchdog import Watchdog
from apps.jobs import queue, upkeep
from apps.jobs.models import Job, State
from apps.reports import schedules
from apps.sensors import store
from apps.sensors.readings import from_ms
from tests.alarms.live import alert, logged
from tests.feeds.watched import TAGS, Mine
from tests.history import MINUTE, START

HOUR, DAY = 60 * MINUTE, 1440 * MINUTE
EITHER_WAY = pytest.mark.parametrize("jump", [HOUR, -HOUR])
GAS = {"value": 1.6}


@pytest.fixture
def mine(site, sender, clock):
    return Mine(site, sender, clock)


@EITHER_WAY
def test_the_jump_is_one_alert_and_silence_and_gas_are_still_noticed(mine, jump):
    mine.clock.now, mine.watchdog = mine.clock.now + 2 * MINUTE, Watchdog()  # a restart leaves a time of grace behind
    mine.run(20)
    mine.site.alerts.update(acknowledged_at=from_ms(START))
    mine.clock.now += jump
    mine.run(20, [])
    mine.run(20)
    assert (mine.open, health.server_faults()) == ([], [])
    told = "The server was down for 60 min" if jump > 0 else "The server's clock was set back by 60 min"
    assert [one.title for one in mine.site.alerts.all() if one.needs_answer] == [told]
    mine.run(120, TAGS[1:], T1=GAS)
    assert mine.open == ["T0 is silent"]
    assert Alarm.objects.current().open().get(level="alarm").sounds
    assert len(store.read(mine.site.sensors.get(tag="T1"))) == 10


def test_a_feed_that_does_not_follow_the_clock_back_is_lost(mine):
    true_time, mine.clock.now = mine.clock.now, mine.clock.now - HOUR
    assert mine.sender([{"sensor": "T0", "time": true_time + 1000, "value": 0.1}]).status_code == 400
    mine.run(100, [])
    assert mine.open == ["Readings from “Gateway” are refused", "The feed “Gateway” is lost"]


@pytest.mark.parametrize(("jump", "seconds"), [(HOUR, 20), (-HOUR, 140)])
def test_a_shelf_lasts_no_longer_than_it_was_given(mine, jump, seconds):
    fan = alert(mine.site)
    shelve(fan, None, 2, "Being greased")
    mine.clock.now += jump
    mine.run(seconds - 20)
    assert "unshelved" not in logged(fan)
    mine.run(20)
    assert "unshelved" in logged(fan)


@pytest.mark.parametrize(("jump", "seconds"), [(HOUR, 20), (-4 * MINUTE, 620)])
def test_an_unanswered_alarm_escalates_one_step_and_no_later_for_it(mine, jump, seconds):
    fan = alert(mine.site)
    mine.clock.now += jump
    mine.run(seconds)
    assert logged(fan).count("escalated") == 1


@pytest.mark.parametrize(("jump", "was_ended"), [(HOUR, False), (-5 * MINUTE, False), (-11 * MINUTE, True)])
def test_calibration_mode_does_not_outlast_the_jump_or_come_round_again(mine, jump, was_ended):
    [calibration] = start_calibration([mine.site.sensors.get(tag="T0")], "Ana")
    mine.clock.now += 10 * MINUTE
    mine.run(20)
    if was_ended:
        end_calibration(calibration, "Ana")
    mine.clock.now += jump
    mine.run(60)
    mine.run(20, T0=GAS)
    assert [(one.basis, one.sounds) for one in Alarm.objects.current().filter(level="alarm")] == [("measured", True)]
    assert ("the clock was set back" in mine.site.sensors.get(tag="T0").calibrations.get().note) == (jump < 0)


def test_a_schedule_neither_stops_nor_doubles_a_report(site, clock):
    schedules.set_schedules(site, ["daily"])
    made = []
    for day in (3, 0, 1):
        clock.now = START + day * DAY
        schedules.keep_up(None)
        made.append((site.reports.count(), site.jobs.count()))
        site.jobs.update(state=State.DONE)
    assert made == [(3, 3), (3, 3), (3, 4)]  # the first day's draft is made afresh, once that day is really over


@EITHER_WAY
def test_a_job_that_beats_is_left_alone_and_a_dead_one_is_rescued(site, clock, jump):
    alive, dead = (queue.enqueue(site, "work", "Work") for _ in range(2))
    Job.objects.update(state=State.RUNNING, claim=uuid.uuid4(), host="elsewhere", heartbeat_at=from_ms(clock.now))
    clock.now += jump
    for second in range(1, upkeep.SILENT_SWEEPS + 1):
        upkeep.sweep()
        if second % 5 == 0:
            Job.objects.filter(pk=alive.pk).update(heartbeat_at=from_ms(clock.now + 1000 * second))
    assert dict(Job.objects.values_list("pk", "state")) == {alive.pk: State.RUNNING, dead.pk: State.QUEUED}


@EITHER_WAY
def test_a_recurring_job_is_not_put_off(db, clock, settings, jump):
    settings.RECURRING_JOBS = {"work": 60}
    upkeep.start_recurring()
    Job.objects.update(state=State.DONE, finished_at=from_ms(clock.now))
    clock.now += jump
    upkeep.start_recurring()
    assert Job.objects.get().state == State.QUEUED
