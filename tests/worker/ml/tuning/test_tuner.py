import math
from dataclasses import replace

import pytest

from apps.training.catalogue.entries import Setting
from tests.worker.ml.tuning.test_space import SPACE
from worker.ml.optimizers import OPTIMIZERS
from worker.ml.tuning.space import Space
from worker.ml.tuning.tuner import FULL, Trial, Tuner


def finish(trial):
    loss = math.log10(trial.params["rate"] / 0.02) ** 2 + abs(trial.params["dropout"] - 0.3) + 0.1 / trial.effort
    return replace(trial, loss=loss, seconds=10 * trial.effort)


def search(tuner, count, workers=1, finish=finish):
    trials = []
    while len(trials) < count and (trial := tuner.next_trial(trials)):
        trials.append(trial)
        if len(trials) >= workers:
            trials[-workers] = finish(trials[-workers])
    return trials


def best(trials):
    return min(trial.loss for trial in trials if trial.effort == FULL and trial.succeeded)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_defaults_come_first_nothing_repeats_and_the_result_improves(name):
    trials = search(Tuner(SPACE, name, 0), 50)
    assert (trials[0].params, trials[0].effort) == (SPACE.defaults, FULL)
    assert len({(SPACE.key(trial.params), trial.effort) for trial in trials}) == 50
    assert sum(trial.effort == FULL for trial in trials) < 50 / 2
    assert best(trials) < trials[0].loss


@pytest.mark.parametrize("name", ["ssa", "ibka", "sgdbo", "tpe"])
def test_twelve_workers_never_wait_or_share_a_trial(name):
    trials = search(Tuner(SPACE, name, 0), 40, workers=12)
    assert len({(SPACE.key(trial.params), trial.effort) for trial in trials}) == 40


@pytest.mark.parametrize("name", ["ssa", "tpe"])
def test_a_new_tuner_carries_on_from_the_trials_alone(name):
    trials = search(Tuner(SPACE, name, 3), 21)
    assert finish(Tuner(SPACE, name, 3).next_trial(trials[:20])) == trials[20]


@pytest.mark.parametrize("name", ["ssa", "ibka", "sgdbo", "tpe"])
def test_the_search_starts_near_the_defaults_and_then_widens(name):
    space = Space([Setting(axis, axis, 0.0, "linear", 0, 1) for axis in "xyz"])
    trials = search(Tuner(space, name, 0), 70, finish=lambda trial: replace(trial, loss=-sum(trial.params.values())))
    reached = [max(trial.params.values()) for trial in trials]
    assert max(reached[:10]) < 0.35 < 0.6 < max(reached)


def test_failed_trials_are_not_lengthened():
    trials = search(Tuner(SPACE, "ssa", 0), 30, finish=lambda trial: replace(trial, loss=math.inf))
    assert {trial.effort for trial in trials[1:]} == {min(trial.effort for trial in trials)}


def test_a_small_space_runs_out_and_its_best_is_fitted_in_full():
    space = Space([Setting("kernel", "Kernel", 3, "choice", choices=(3, 5))])
    trials = search(Tuner(space, "ssa", 0), 99, finish=lambda trial: replace(trial, loss=-trial.params["kernel"]))
    assert len(trials) < 7
    assert best(trials) == -5


def test_a_model_with_no_settings_is_fitted_once():
    assert len(search(Tuner(Space([]), "ssa", 0), 9, finish=lambda trial: replace(trial, loss=1))) == 1


def test_the_last_seconds_go_to_the_most_promising_and_none_is_started_that_cannot_finish():
    tuner = Tuner(SPACE, "random", 0)
    trials = search(tuner, 4)
    leader = min(trials[2:], key=lambda trial: trial.loss)
    assert tuner.next_trial(trials, seconds_left=12) == Trial(leader.params, FULL)
    assert tuner.next_trial(trials, is_last=True) == Trial(leader.params, FULL)
    assert tuner.next_trial(trials, seconds_left=5) is None
    assert tuner.next_trial([], seconds_left=-1) == Trial(SPACE.defaults, FULL)


def test_a_budget_too_small_for_two_stages_still_tunes():
    tuner = Tuner(SPACE, "ssa", 0)
    trial = tuner.next_trial(search(tuner, 1), seconds_left=12)
    assert trial.effort == FULL
    assert trial.params != SPACE.defaults
