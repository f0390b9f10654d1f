from dataclasses import replace

import numpy as np
import pytest

from minesafety.refusal import Refusal
from tests.worker.ml.faults.fleets import CHANNELS, cut, reloaded, trained, worn_fleet
from worker.ml.faults.data import Assessment, Machine
from worker.ml.faults.problem import FaultProblem
from worker.ml.faults.splits import TEST

UNSEEN = worn_fleet(20, seed=1)


@pytest.fixture(scope="module")
def fitted():
    return trained(worn_fleet(24, seed=0), "auto")


@pytest.fixture(scope="module")
def predictor(fitted):
    return reloaded(fitted)


def test_it_beats_age_alone_across_operating_conditions(fitted):
    assert fitted.scores[0].value < 0.6 * fitted.scores[0].baseline
    assert fitted.details["better_than_chance"]
    assert any("2 operating conditions" in step for step in fitted.preprocessing)
    assert fitted.validation_loss <= min(fitted.details["candidates"].values()) * 1.01


def test_band_and_risk_hold_on_unseen_machines(predictor):
    said = [each for machine in UNSEEN for each in predictor.trend(machine, np.arange(len(machine)), horizon=25)]
    left = np.concatenate([machine.ages[-1] - machine.ages for machine in UNSEEN])
    low, life, high, risk = np.array([(each.low, each.remaining_life, each.high, each.risk) for each in said]).T
    assert ((low >= 0) & (low <= life) & (life <= high) & (high <= predictor.cap)).all()
    capped = left.clip(max=predictor.cap)
    assert 0.85 < np.mean((low <= capped) & (capped <= high)) < 0.99
    assert risk.mean() == pytest.approx(np.mean(left <= 25), abs=0.03)
    assert np.mean(left[risk > 0.9] <= 25) > 0.9
    assert np.mean(left[risk < 0.1] <= 25) < 0.02


def test_it_names_the_fault_and_the_sensor_behind_it(predictor):
    for machine, said in zip(UNSEEN, predictor.assess([cut(each, 10) for each in UNSEEN]), strict=True):
        assert next(iter(said.faults)) == machine.fault
        assert sum(said.faults.values()) == pytest.approx(1)
        assert said.drivers[0].name == {"bearing": "vibration", "winding": "heat"}[machine.fault]
        assert said.drivers[0].shift > 3


def test_a_new_machine_is_given_no_type_of_fault(predictor):
    assert all(max(each.faults.values()) < 0.8 for each in predictor.trend(UNSEEN[0], range(20)))


def test_the_trend_uses_nothing_later_and_the_risk_curve_agrees(predictor):
    machine = UNSEEN[0]
    then, said = predictor.trend(machine, [len(machine) - 31], 20)[0], predictor.assess([cut(machine, 30)], 20)[0]
    assert then.remaining_life == pytest.approx(said.remaining_life, abs=1e-3)
    assert np.interp(20, *predictor.risk_curve(said.remaining_life, said.modalities)) == pytest.approx(said.risk)


def test_channels_go_by_name_and_a_dead_one_is_reported(predictor):
    machine = cut(UNSEEN[0], 10)
    turned = replace(machine, channels=CHANNELS[::-1], signals=machine.signals[:, ::-1])
    lacking = replace(machine, channels=CHANNELS[1:], signals=machine.signals[:, 1:])
    usual, same, without = predictor.assess([machine, turned, lacking])
    assert same.remaining_life == pytest.approx(usual.remaining_life)
    assert without.missing == ["speed"]
    assert without.risk > 0.5


@pytest.mark.parametrize("silent", [slice(None), slice(1, None)])
def test_silent_sensors_give_no_answer_rather_than_a_healthy_one(predictor, silent):
    signals = UNSEEN[0].signals.copy()
    signals[-10:, silent] = np.nan
    empty = Machine("new", CHANNELS, np.zeros((0, 4)), np.zeros(0))
    said, unborn = predictor.assess([replace(UNSEEN[0], signals=signals), empty])
    assert (said.remaining_life, said.risk, said.faults, said.drivers) == (None, None, {}, [])
    assert unborn == Assessment()


def test_sensors_that_know_nothing_are_no_better_than_chance():
    assert not trained(worn_fleet(24, seed=2, wear=0)).beats_baseline


def test_lives_of_one_machine_stay_together_and_the_test_is_never_learnt_from():
    machines = [replace(each, group=f"fan {index // 2}") for index, each in enumerate(worn_fleet(12, seed=0))]
    problem = FaultProblem(machines)
    parts = [each[0] for each in problem.syllabus.parts]
    assert parts[::2] == parts[1::2]
    spoilt = [
        replace(each, signals=each.signals * (1 + (part == TEST))) for each, part in zip(machines, parts, strict=True)
    ]
    assert trained(spoilt).validation_loss == trained(machines).validation_loss


def test_one_machine_with_several_failures_is_split_by_life():
    fitted = trained([replace(each, group="main fan") for each in worn_fleet(4, seed=0)])
    assert "split by life" in fitted.details["split"]
    assert "only 4 failures" in fitted.details["warnings"][0]


def test_a_repair_is_not_taken_for_a_failure():
    problem = FaultProblem([*worn_fleet(6, seed=0), cut(worn_fleet(1, seed=3)[0], 1)], cap=50)
    life = problem.material.targets.life[problem.material.owner == 6]
    assert len(life)
    assert (life == 1).all()


@pytest.mark.parametrize(("factor", "unit", "cap"), [(2, "cycles", 125), (20, "cycles", 1600), (2, "hours", 160)])
def test_the_cap_is_125_only_for_lives_like_those_it_was_made_for(factor, unit, cap):
    machines = [replace(each, ages=each.ages * factor * 130 / len(each)) for each in worn_fleet(4, seed=0)]
    assert FaultProblem(machines, unit).syllabus.cap == cap


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (3, {}, "at least 4 failures"),
        (0, {}, "there are none"),
        (4, {"cap": "x"}, "cap"),
        (4, {"horizon": -1}, "horizon"),
        (4, {"cap": 50, "horizon": 60}, "beyond the cap"),
    ],
)
def test_refusals_name_the_cause(count, options, message):
    with pytest.raises(Refusal, match=message):
        FaultProblem(worn_fleet(count, seed=0), **options)


def test_constant_signals_are_refused():
    with pytest.raises(Refusal, match="no signal varies"):
        FaultProblem([replace(each, signals=0 * each.signals) for each in worn_fleet(4, seed=0)])
