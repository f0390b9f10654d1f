import pytest

from apps.alarms import board
from apps.alarms.alerts import clear_alert, open_keys
from apps.alarms.answers import acknowledge
from apps.alarms.models import Alarm, Alert, Event, State
from apps.alarms.plans import attach_plans, set_plan, set_policy
from apps.alarms.shelving import shelve, unshelve
from apps.alarms.upkeep import tick
from apps.sensors.readings import Quality
from minesafety.refusal import Refusal
from tests.alarms.live import alert, feed, logged, skip
from tests.history import START, add_sensor, each_minute, upload


def states(site):
    return [entry.state for entry in board.standing(site)]


@pytest.fixture(params=["exceedance", "alert"])
def condition(request, site):
    """Turns an alarm of either kind on and off."""
    sensor, minutes = add_sensor(site, kind="co", warning=None, alarm=24), iter(range(0, 10_000, 100))

    def switch(is_on):
        if request.param == "exceedance":
            feed(sensor, [30] if is_on else [1] * 60, first=next(minutes))
        elif is_on:
            alert(site)
        else:
            clear_alert(site, "fan", START + 1)
        return Alarm.objects.current().first() if request.param == "exceedance" else Alert.objects.first()

    return switch


def test_it_leaves_the_board_once_it_has_both_ended_and_been_acknowledged(site, condition, engineer):
    first = condition(True)
    assert states(site) == [State.UNACKNOWLEDGED]
    acknowledge(first, engineer.user, "Blasting", "Waited")
    assert states(site) == [State.ACKNOWLEDGED]
    condition(False)
    assert states(site) == []
    assert logged(first) == ["raised", "acknowledged", "cause", "action", "cleared"]

    second = condition(True)
    condition(False)
    assert states(site) == [State.RETURNED]
    acknowledge(second, engineer.user)
    assert (states(site), second.state, second.acknowledged_by) == ([], State.NORMAL, engineer.user)


def test_a_shelf_covers_repeats_and_calls_again_when_its_time_is_up(site, condition, engineer, monkeypatch):
    first = condition(True)
    acknowledge(first, engineer.user)
    shelve(first, engineer.user, 30, "Welding nearby")
    condition(False)
    second = condition(True)
    acknowledge(second, engineer.user)
    assert (states(site), board.counts(site).shelved) == ([State.SHELVED], 1)
    skip(monkeypatch, minutes=31)
    tick()
    tick()
    assert (states(site), board.counts(site).sounding) == ([State.UNACKNOWLEDGED], 1)
    assert logged(second) == ["raised", "acknowledged", "unshelved"]


def test_it_escalates_three_times_unless_somebody_answers(site, condition, engineer, monkeypatch):
    set_policy(site, None, escalate_minutes=5)
    ignored, answered = condition(True), alert(site, "other")
    condition(False)
    counts = []
    for minutes in (4, 1, 5, 5, 5):
        skip(monkeypatch, minutes=minutes)
        tick()
        counts.append(logged(ignored).count("escalated"))
        if counts[-1]:
            acknowledge(answered, engineer.user)
    assert (counts, logged(answered).count("escalated")) == ([0, 1, 2, 3, 3], 1)


def test_methane_is_never_shelved_and_a_shelf_has_a_reason_and_an_end(site, engineer):
    sensor = add_sensor(site)
    feed(sensor, [0.9])
    for gas in (Alarm.objects.get(), alert(site, "range", kind="over_range", sensor=sensor)):
        with pytest.raises(Refusal, match="statutory"):
            shelve(gas, engineer.user, 10, "Tired of it")
    for minutes, reason, why in ((481, "Repair", "1 to 480 minutes"), (0, "Repair", "minutes"), (10, " ", "Say why")):
        with pytest.raises(Refusal, match=why):
            shelve(alert(site), engineer.user, minutes, reason)
    assert board.counts(site).sounding == 3
    shelve(alert(site), engineer.user, 10, "Repair")
    assert board.counts(site).sounding == 2
    unshelve(alert(site), engineer.user)
    assert board.counts(site).sounding == 3


def test_an_alert_that_rises_needs_a_new_answer_even_from_the_shelf(site, engineer, django_assert_num_queries):
    first = alert(site)
    acknowledge(first, engineer.user, "Loose guard")
    shelve(first, engineer.user, 60, "Fitter called")
    with django_assert_num_queries(2):
        assert alert(site) == alert(site, level="advisory") == first
    risen = alert(site, level="alarm")
    assert (risen, risen.state, open_keys(site, "equipment")) == (first, State.UNACKNOWLEDGED, {"fan"})
    assert "Loose guard" in risen.cause
    with pytest.raises(Refusal, match="has risen to alarm"):
        acknowledge(first, engineer.user, level="warning")


def test_gas_that_rises_needs_a_new_answer_and_gas_that_falls_does_not(site, engineer):
    rising, falling = add_sensor(site), add_sensor(site, "T2")
    feed(rising, [0.9])
    acknowledge(rising.alarms.get(), engineer.user)
    feed(rising, [1.2], first=1)
    feed(falling, [1.2])
    acknowledge(falling.alarms.get(level="alarm"), engineer.user)
    feed(falling, [0.85] * 60, first=1)
    assert [(one.sensor, one.level) for one in board.standing(site) if one.needs_answer] == [(rising, "alarm")]


def test_answering_an_alarm_answers_the_warning_that_it_rose_through(site, engineer):
    sensor = add_sensor(site)
    feed(sensor, [0.9] + [0.1] * 60 + [0.9, 1.2])
    acknowledge(sensor.alarms.current().get(level="alarm"), engineer.user, "Roof fall")
    assert [bool(one.acknowledged_at and one.cause) for one in sensor.alarms.current()] == [True, True, False]


def test_late_data_keeps_the_answer_and_the_clock(site, engineer, monkeypatch):
    answered, ignored = add_sensor(site), add_sensor(site, "T2")
    for sensor in (answered, ignored):
        feed(sensor, [1.2], first=5)
    acknowledge(answered.alarms.get(), engineer.user, "Roof fall", "Withdrew the crew")
    for sensor in (answered, ignored):
        feed(sensor, [1.1], first=4)
    skip(monkeypatch, minutes=10)
    tick()
    heir = answered.alarms.current().get()
    assert (heir.state, heir.action[:17], logged(heir)) == (State.ACKNOWLEDGED, "Withdrew the crew", ["continued"])
    assert logged(ignored.alarms.superseded().get()) == ["raised", "superseded"]
    assert logged(ignored.alarms.current().get()) == ["continued", "escalated"]


def test_the_board_has_the_worst_first_and_folds_an_alerts_repeats(site, engineer, django_assert_num_queries):
    upload(add_sensor(site, "OLD"), each_minute([1.5]))
    feed(add_sensor(site, "CAL"), [2.0], qualities=Quality.CALIBRATION)
    feed(add_sensor(site, "ENDED"), [1.2] + [0.1] * 60)
    feed(add_sensor(site, "GAS"), [1.2])
    alert(site, "flame", "alarm", "Flame", "fire")
    for _ in range(3):
        clear_alert(site, "fan", START)
        fan = alert(site)
    with django_assert_num_queries(3):
        shown = [(entry.title.split()[0].strip(":"), entry.state, entry.repeats) for entry in board.standing(site)]
    assert shown[:4] == [
        ("GAS", State.UNACKNOWLEDGED, 0),
        ("Flame", State.UNACKNOWLEDGED, 0),
        ("Main", State.UNACKNOWLEDGED, 2),
        ("ENDED", State.RETURNED, 0),
    ]
    assert set(shown[4:]) == {("OLD", State.HISTORICAL, 0), ("CAL", State.SUPPRESSED, 0)}
    assert board.standing(site, 2) == board.standing(site)[:2]
    assert board.counts(site) == board.Counts(total=6, open=5, unacknowledged=4, sounding=4)
    acknowledge(fan, engineer.user)
    assert board.counts(site).unacknowledged == 3


def test_the_plan_for_the_highest_level_reached_applies(site):
    own, other = add_sensor(site), add_sensor(site, "T2")
    set_plan(site, None, "methane", "Look")
    set_plan(site, None, "methane", "Check the brattice", sensor=own)
    set_plan(site, None, "methane", "Withdraw", "alarm")
    for sensor in (own, other):
        feed(sensor, [0.9, 1.2])
    entries = [*Alarm.objects.order_by("sensor", "start_time"), alert(site)]
    attach_plans(site, entries)
    assert [entry.plan for entry in entries] == ["Check the brattice", "Withdraw", "Look", "Withdraw", ""]


def test_the_log_cannot_be_changed_and_goes_only_with_its_site(site):
    event = alert(site).events.get()
    for change in (event.save, event.delete, Event.objects.all().delete, lambda: site.alarm_events.update(text="")):
        with pytest.raises(TypeError, match="append-only"):
            change()
    site.delete()
    assert not Event.objects.exists()
