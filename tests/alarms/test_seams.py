"""Where what decides an exceedance meets what people have done about it."""

import pytest
from django.db import DatabaseError, connection, transaction

from apps.alarms import board
from apps.alarms.alerts import clear_alert
from apps.alarms.answers import acknowledge
from apps.alarms.calibration_mode import end_due_calibrations, start_calibration
from apps.alarms.limits import edit_sensor
from apps.alarms.models import Alarm, Event
from apps.alarms.moves import move_sensor, retire_sensor
from apps.alarms.upkeep import tick
from apps.sites.models import Role
from minesafety.refusal import Refusal
from tests.alarms.judging import at, entries, feed
from tests.alarms.live import API, PAGES, alert, logged
from tests.history import add_sensor, each_minute, upload

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def sensor(site):
    return add_sensor(site, warning=None)


def states():
    return [(alarm.level, alarm.state) for alarm in Alarm.objects.current().reverse()]


def announced():
    return Event.objects.filter(kind="raised").count()


@pytest.mark.parametrize(("answered_at", "last"), [(1, "unacknowledged"), (61, "acknowledged")])
@pytest.mark.parametrize("size", [3, 1])
def test_gas_backfilled_into_the_gap_of_an_answered_alarm_is_news(sensor, engineer, clock, answered_at, last, size):
    feed(sensor, [1.1])
    feed(sensor, [1.2], first=60)
    clock(answered_at)
    acknowledge(Alarm.objects.get(), engineer.user, "Blasting")
    clock(62)
    for first in [*range(0, 3, size)] * 2:
        feed(sensor, [0.1, 3.0, 0.1][first : first + size], first=20 + first)
    assert [state for _, state in states()] == ["normal", "returned", last]
    assert entries("is_late", "cause", peak=3.0) == [(True, "")]
    assert announced() == 2 + (last == "unacknowledged")


def test_joining_an_unanswered_alarm_to_an_answered_one_does_not_silence_it(sensor, engineer):
    feed(sensor, [1.1, 0.1, 1.4])
    acknowledge(Alarm.objects.get(peak=1.1), engineer.user, "Blasting")
    feed(sensor, [1.2], first=1)
    joined = Alarm.objects.current().get()
    assert (joined.sounds, joined.waiting_since, joined.cause[:8], announced()) == (True, at(0), "Blasting", 2)


def test_hovering_keeps_the_answer_and_coming_back_needs_another(sensor, engineer):
    feed(sensor, [1.1])
    acknowledge(Alarm.objects.get(), engineer.user)
    feed(sensor, [0.95, 1.1], first=1)
    assert states() == [("alarm", "acknowledged")]
    feed(sensor, [0.5, 1.1], first=3)
    assert states() == [("alarm", "normal"), ("alarm", "unacknowledged")]


@pytest.mark.parametrize(("last", "state"), [(2.0, "unacknowledged"), (0.2, "acknowledged")])
def test_still_high_after_calibration_sounds_though_it_was_answered_before(sensor, engineer, clock, last, state):
    feed(sensor, [1.1], first=-1)
    acknowledge(Alarm.objects.get(), engineer.user)
    start_calibration([sensor], "Ana")
    feed(sensor, [last], first=5)
    assert "In calibration, by Ana" in engineer.get(f"{PAGES}/handover/").text
    clock(30)
    end_due_calibrations()
    assert Alarm.objects.current().get(basis="measured").state == state


@pytest.mark.parametrize(
    ("value", "limits", "expected"),
    [
        (0.9, {"warning": 0.5, "alarm": 0.85}, ("alarm", "unacknowledged")),
        (1.1, {"alarm": 1.5}, ("warning", "acknowledged")),
    ],
)
def test_a_standing_alarm_stays_live_at_its_corrected_level(site, engineer, run_jobs, value, limits, expected):
    feed(sensor := add_sensor(site), [value])
    acknowledge(Alarm.objects.get(), engineer.user)
    edit_sensor(sensor, None, correction=True, reason="Typed wrongly", **limits)
    run_jobs()
    assert states() == [expected]


def test_placing_and_retiring_sensors_pages_nobody_about_uploads(site):
    pair = [add_sensor(site, tag, "co", None, None, preset="us-ams-co", ambient=0) for tag in ("C1", "C2")]
    for sensor in pair:
        upload(sensor, each_minute([1, 6, 6, 6, 1], first=-60))
        move_sensor(sensor, None, airway="Belt")
    assert entries("is_historical", rule="consecutive") == [(True,)]
    retire_sensor(pair[0], None, since=at(-57.5), reason="Crushed")
    assert (board.counts(site).sounding, announced()) == (0, 0)


def test_a_retired_sensor_is_left_with_no_alarm_that_cannot_end(sensor, engineer, clock):
    start_calibration([sensor], None, minutes=1)
    with pytest.raises(Refusal, match="in calibration mode"):
        retire_sensor(sensor, None, reason="Poisoned")
    clock(2)
    end_due_calibrations()
    retire_sensor(sensor, None, reason="Poisoned")
    feed(sensor, [4.0], first=3)
    clock(4)
    assert "Retire it again" in engineer.get(f"{sensor.get_absolute_url()}place/").text
    acknowledge(Alarm.objects.get(), engineer.user)
    retire_sensor(sensor, None, reason="Unplugged now")
    assert not board.standing(sensor.site)


def test_an_engineer_takes_a_faulty_sensors_alert_out_of_service_but_never_gas(site, sensor, engineer, member, clock):
    def fault():
        clear_alert(site, "faulty", at(0))
        return alert(site, "faulty", kind="faulty", sensor=sensor)

    def ask(client, entry):
        url = f"{API}/{entry.noun}s/{entry.pk}/shelf/"
        return client.post(url, {"out_of_service": True, "reason": "New head ordered"}, "application/json")

    first = fault()
    assert ask(member(Role.OPERATOR), first).status_code == 403
    assert ask(engineer, first).json()["state"] == "out_of_service"
    clock(10_000)
    tick()
    repeat = fault()
    assert (repeat.state, board.counts(site).sounding) == ("out_of_service", 0)
    for url in (f"{PAGES}/handover/", repeat.get_absolute_url()):
        assert "Out of service" in engineer.get(url).text
    engineer.post(repeat.get_absolute_url(), {"unshelve": ""})
    assert (logged(repeat), board.counts(site).sounding) == (["raised", "unshelved"], 1)
    feed(add_sensor(site, "CO", "co", None, 24), [30])
    for gas in (Alarm.objects.get(), alert(site, "range", kind="over_range", sensor=sensor)):
        assert ask(engineer, gas).status_code == 400


def test_a_shift_with_no_readings_is_not_handed_over_as_one_with_no_exceedances(sensor, engineer):
    feed(sensor, [0.1])
    page = engineer.get(f"{PAGES}/handover/").text
    assert (page.count("0 exceedances"), page.count("No live readings")) == (1, 1)


def test_the_database_itself_keeps_the_log(site):
    alert(site)
    with connection.cursor() as cursor:
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
            cursor.execute("UPDATE alarms_event SET text = ''")
        cursor.execute("DELETE FROM alarms_event")
    assert "Main fan" in Event.objects.get().text
    site.delete()
    assert not Event.objects.exists()
