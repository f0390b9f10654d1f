"""Health scores, from readings to alerts, with no model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.alarms.moves import move_sensor, replace_sensor
from apps.equipment.fleet import standings
from apps.equipment.log import log_event, withdraw
from apps.equipment.models import Entry, Machine, Score
from apps.equipment.register import outdate, save_machine
from apps.equipment.summary import summary
from apps.equipment.trend import trend_of
from apps.sensors.models import Sensor
from apps.sensors.readings import Quality, Readings
from minesafety.epoch import HOUR
from tests.history import MINUTE, START, each_minute, upload
from worker.tasks import faults_upkeep
from worker.tasks.faults_steps import Grid, Rig
from worker.tasks.faults_upkeep import refresh_site


def test_a_machine_learns_alerts_and_is_reset_by_its_repair(site, plant, scored, open_alerts):
    pump = plant()
    assert scored().state == "no_data"
    pump.run(30)
    assert (scored().state, scored().level, scored().found.health) == ("learning", "attention", None)
    pump.run(300)
    assert scored().state == "normal" and scored().found.health > 80 and scored().risk is None
    assert refresh_site(site) == 0
    pump.run(15, vibration=1.5)
    assert (scored().state, scored().why) == ("abnormal", "Vibration high.")
    assert open_alerts() == ["Pump 1: unlike its normal running"] and site.alerts.get().level == "advisory"

    log_event(pump.machine, "fitter", "repair")
    assert not open_alerts() and standings(site)[0].found.health is None  # before any worker has run
    pump.run(100)
    assert scored().state == "normal" and scored().found.running_hours == pytest.approx(100 / 60)
    assert trend_of(pump.machine).healths.min() < 10  # the earlier life is still drawn


def test_the_sensors_behind_a_score_are_named_before_there_is_an_alert(plant, scored):
    plant().run(200)
    standing = scored()
    assert (standing.drivers, standing.why) == ([], "")
    standing.found.health, standing.found.health_drivers = 65, [{"name": "current", "share": 1, "shift": -3}]
    assert (standing.state, standing.why) == ("normal", "Current low.")
    standing.found.risk, standing.found.model_drivers = 0.3, [{"name": "vibration", "share": 1, "shift": 4}]
    assert standing.why == "Vibration high."


def test_stops_are_ignored_unless_it_must_run(site, plant, scored, open_alerts):
    pump = plant()
    pump.run(300)
    scored()
    pump.run(60, stopped=True)
    assert (scored().state, scored().level, open_alerts()) == ("stopped", "", [])
    save_machine(site, pump.machine, must_run=True)
    assert (scored().level, open_alerts()) == ("advisory", ["Pump 1: stopped"])
    pump.run(5)
    assert (scored().state, open_alerts()) == ("normal", []) and trend_of(pump.machine).healths.min() > 50


def test_missing_data_is_never_healthy_and_ends_no_alert(site, plant, scored, open_alerts, clock):
    pump = plant()
    pump.run(300)
    assert scored().state == "normal"
    clock(pump.time + 10 * MINUTE)
    assert [(row.state, row.level) for row in summary(site)] == [("No recent data", "attention")]
    assert not standings(site)[0].shows_figures
    pump.run(10, silent=["vibration"])
    assert (scored().state, scored().why) == ("incomplete", "Nothing from: vibration.")
    pump.run(15, vibration=1.5)
    scored()
    pump.run(40, silent=["vibration"])
    assert scored().state == "abnormal" and len(open_alerts()) == 1
    pump.run(200)
    assert scored().state == "normal" and not open_alerts()


def test_a_sensor_that_was_silent_while_learning_is_not_taken_as_watched(plant, scored):
    pump = plant()
    pump.run(200, silent=["vibration"])
    pump.run(10, vibration=9)
    assert (scored().state, scored().level) == ("unwatched", "attention")


def test_a_lasting_fault_is_not_learnt_as_normal_until_an_engineer_says_so(plant, scored, open_alerts):
    pump = plant(step=10 * MINUTE)
    pump.run(300)
    scored()
    for _ in range(12):
        pump.run(100, vibration=1.5)
        assert scored().state == "abnormal"
    log_event(pump.machine, None, "new_normal", pump.time - 50 * HOUR)
    assert (scored().state, open_alerts()) == ("normal", [])


def test_a_normal_is_up_for_review_once_a_sensor_changes(site, plant, scored, engineer):
    pump, url = plant(), site.machines.get().get_absolute_url()
    pump.run(200)
    sensor = site.sensors.get(tag=pump.tags["vibration"])
    move_sensor(sensor, None, place="Drive end", since=START - HOUR)  # before anything was learnt
    assert scored().state == "normal"
    replace_sensor(sensor, None)
    assert (scored().state, scored().level, scored().why) == ("review", "attention", "Pump 1 vibration was replaced.")
    assert "Keep its normal" in engineer.get(url).text
    kept, _ = log_event(pump.machine, None, "kept")
    Entry.objects.update(recorded_at=sensor.placements.first().made_at)  # a field's default keeps to the real clock
    assert scored().state == "normal" and engineer.get(url + "trend.json").status_code == 200
    withdraw(kept, None)
    pump.run(15, vibration=2)
    assert (scored().state, scored().why) == ("abnormal", "Vibration high. Pump 1 vibration was replaced.")
    log_event(pump.machine, None, "new_normal")
    assert scored().review == ""


def test_step_by_step_equals_a_replay(plant, scored):
    pump = plant(step=HOUR)
    pump.run(200)
    scored()
    for steps, stopped in ((3, False), (2, True), (1, False), (9, False)):
        pump.run(steps, vibration=0.2, stopped=stopped)
        stepwise = scored().found
    outdate(pump.machine, forget=True)
    assert scored().found.health == pytest.approx(stepwise.health)
    assert scored().found.running_hours == stepwise.running_hours == 213


def test_a_machine_that_cannot_be_scored_says_so_and_recovers(plant, scored, monkeypatch):
    pump = plant()
    pump.run(200)
    with monkeypatch.context() as broken:
        broken.setattr(faults_upkeep, "replayed", None)
        assert (scored().state, scored().level) == ("error", "attention")
    pump.run(1)
    assert scored().state == "normal"
    Score.objects.update(recent=b"damaged")
    pump.run(15, vibration=2)
    assert scored().state == "abnormal"


def test_uploads_are_scored_but_old_data_raises_no_alert(site, plant, scored, open_alerts):
    pump, rng = plant(), np.random.default_rng(0)
    scored()
    current, vibration = (site.sensors.get(tag=tag) for tag in pump.tags.values())
    upload(current, each_minute(rng.normal(100, 1, 400)))
    upload(vibration, each_minute(rng.normal(2, 0.1, 400) + 2 * (np.arange(400) > 380)))
    assert (scored().words, scored().is_current, open_alerts()) == ("Unlike its normal when last seen", False, [])


def test_a_failure_stands_until_repaired_or_withdrawn(plant, scored):
    pump = plant()
    pump.run(200)
    entry, _ = log_event(pump.machine, None, "failure", fault="Seal")
    assert (scored().state, scored().found.health) == ("failed", None)
    withdraw(entry, "engineer")
    assert scored().state == "normal"


def test_a_repair_logged_during_a_refresh_is_not_overwritten(site, plant, monkeypatch, open_alerts):
    pump = plant()
    pump.run(200)
    pump.run(15, vibration=2)
    replay = faults_upkeep.replayed
    monkeypatch.setattr(
        faults_upkeep, "replayed", lambda *given: (replay(*given), log_event(Machine.objects.get(), None, "repair"))[0]
    )
    refresh_site(site)
    assert not Score.objects.exists() and not open_alerts()


def test_the_fleet_is_ranked_in_a_fixed_number_of_queries(site, plant, django_assert_num_queries):
    for name, vibration in {"Sound": 0, "Bad": 3, "Worse": 9}.items():
        machine = plant(name)
        machine.run(200)
        machine.run(15, vibration)
    plant("Unheard")
    refresh_site(site)
    with django_assert_num_queries(4):
        assert [row.title for row in summary(site)] == ["Worse", "Bad", "Unheard", "Sound"]


@given(st.lists(st.tuples(st.integers(0, 599), st.floats(-9, 9), st.booleans()), unique_by=lambda row: row[0]))
def test_a_step_is_the_mean_of_its_good_readings_in_any_pieces(rows):
    seconds, values, bad = np.array(sorted(rows), float).reshape(-1, 3).T
    readings = Readings.of(START + 1000 * seconds, values, bad * Quality.BAD)
    grid = Grid(Rig(Machine(), ("a",), [Sensor()]), START, START + 10 * MINUTE, MINUTE)
    grid.add(0, readings[:7])
    grid.add(0, readings[7:])
    good = [values[(seconds // 60 == minute) & (bad == 0)] for minute in range(10)]
    assert grid.steps().values[:, 0] == pytest.approx([some.mean() for some in good if len(some)])
