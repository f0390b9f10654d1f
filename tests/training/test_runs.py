import math
import uuid
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from apps.jobs import runner, upkeep
from apps.jobs.models import Job, Lane
from apps.sensors.models import Sensor
from apps.training.models import ModelVersion, Trial
from apps.training.runs import cancel_run, resume_run, start_run
from apps.training.trials import seconds_spent, trials_of
from apps.training.versions import active_version, listed_versions
from minesafety.refusal import Refusal


class Killed(BaseException):
    """Passes every handler, as a worker's death does."""


def at_fit(toy, number, action):
    toy.during_fit = lambda params: action() if len(toy.fits) == number else None


def throw(error):
    raise error


def kill_and_sweep():
    with pytest.raises(Killed):
        runner.run(Job.objects.get(run__isnull=False).pk)
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    upkeep.sweep(patience=1)


def test_a_quick_run_fits_the_defaults_once_and_records_them(train, toy, site):
    run = train(seed=7)
    version = active_version(site, "toy")
    assert toy.fits == [({"rate": 0.001, "width": 16, "shape": "flat"}, 1)]
    assert (run.job.state, run.job.result) == ("done", {"run": run.pk, "version": version.pk})
    assert (version.seed, version.fingerprint, version.params) == (7, "first", toy.fits[0][0])
    assert (version.data_start, version.data_end) == toy.data_range
    assert version.scores[0]["baseline"] == 2
    assert len(run.trials.get().curve) == 3


def test_tuning_loads_once_repeats_nothing_and_keeps_only_the_best(train, toy, settings):
    run = train(trial_limit=40)
    full = [trial.loss for trial in run.trials.all() if trial.is_full]
    assert (run.tuner, len(toy.loads), len(set(map(str, toy.fits)))) == ("ssa", 1, 40)
    assert run.versions.get().validation_loss == min(full) < full[0]
    assert toy.tested == sorted(set(toy.tested), reverse=True)  # only each new leader met the test data
    assert len(list(settings.MEDIA_ROOT.rglob("*.safetensors"))) == 1
    assert not Job.objects.filter(lane=Lane.TRAIN).exclude(pk=run.job_id).exists()


def test_tuning_that_finds_nothing_better_gives_the_defaults(train):
    run = train(trial_limit=30, ranges={"rate": [0.5, 1], "shape": ["DEEP"]})
    assert run.best_version.params["rate"] == 0.001
    assert all(trial.params["rate"] >= 0.5 and trial.params["shape"] == "deep" for trial in trials_of(run)[1:])


def test_a_quick_run_takes_values_in_place_of_defaults(train):
    run = train(ranges={"width": ["20"], "shape": ["deep"]})
    assert run.best_version.params == {"rate": 0.001, "width": 20, "shape": "deep"}


@pytest.fixture
def only_epochs_take_time(monkeypatch):
    began, pauses = timezone.now(), []
    clock = SimpleNamespace(sleep=pauses.append, monotonic=lambda: sum(pauses))
    for module in ("tests.training.toy", "worker.tasks.training_trials"):
        monkeypatch.setattr(f"{module}.time", clock)
    monkeypatch.setattr(timezone, "now", lambda: began + timedelta(seconds=clock.monotonic()))


def test_the_budget_ends_a_run_but_not_its_first_trial(train, toy, only_epochs_take_time):
    toy.epoch_seconds = 0.07
    run = train(budget_seconds=1)
    *in_time, last = trials_of(run)
    assert seconds_spent([*in_time, last]) > 0.5
    assert seconds_spent(in_time) < 1
    assert run.job.state == "done"
    toy.epoch_seconds = 0.4
    assert [trial.state for trial in train(budget_seconds=1).trials.all()] == ["done"]


def test_overlapping_trials_and_pauses_cost_no_extra_budget():
    now = timezone.now()
    spans = [(0, 10), (2, 3), (8, 4), (100, 5)]
    assert seconds_spent([Trial(started_at=now + timedelta(seconds=at), seconds=long) for at, long in spans]) == 17


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda: math.nan, "diverged"),
        (lambda: throw(MemoryError()), "out of memory"),
        (lambda: throw(RuntimeError("CUDA out of memory. Tried to allocate")), "out of memory"),
        (lambda: throw(ValueError("shapes differ")), "ValueError: shapes differ"),
    ],
)
def test_a_bad_trial_fails_alone(train, toy, fault, reason):
    at_fit(toy, 3, fault)
    run = train(trial_limit=8)
    assert [trial.state for trial in run.trials.all()] == ["done"] * 2 + ["failed"] + ["done"] * 5
    assert reason in run.trials.get(number=3).error
    assert run.job.state == "done"


@pytest.mark.parametrize("arguments", [{}, {"budget_seconds": 3600}])
def test_a_failed_run_says_why_and_can_be_retried(train, toy, run_jobs, site, arguments):
    toy.during_fit = lambda params: throw(Refusal("Too few examples."))
    run = train(**arguments, trial_limit=20 if arguments else None)
    assert (run.job.state, run.job.error) == ("failed", "Too few examples.")
    assert len(toy.fits) <= 6
    toy.during_fit = lambda params: None
    resume_run(run)
    run_jobs()
    assert active_version(site, "toy").run == run


def test_cancel_keeps_the_best_and_resume_goes_on_as_if_unbroken(train, toy, site, run_jobs):
    unbroken = [(trial.params, trial.effort) for trial in train(trial_limit=25).trials.all()]
    run = start_run(site, "toy", None, trial_limit=25)
    at_fit(toy, 25 + 20, lambda: cancel_run(run))
    run_jobs()
    run.refresh_from_db()
    assert (run.job.state, run.trials.count(), run.trials.last().state) == ("cancelled", 20, "stopped")
    assert run.best_version in listed_versions(site)
    resume_run(run)
    assert run.best_version not in listed_versions(site)
    run_jobs()
    assert [(trial.params, trial.effort) for trial in run.trials.filter(state="done")] == unbroken
    assert len(toy.fits) == 25 + 26


def test_a_run_does_not_resume_on_other_data(toy, site, run_jobs):
    Sensor.objects.create(site=site, tag="T1", last_time=1_700_000_000_000)
    run = start_run(site, "toy", None, trial_limit=9)
    at_fit(toy, 4, lambda: cancel_run(run))
    run_jobs()
    site.sensors.update(last_time=1_800_000_000_000)
    toy.fingerprint = "second"
    run.refresh_from_db()
    resume_run(run)
    run_jobs()
    run.refresh_from_db()
    assert "data has changed" in run.job.error
    assert run.best_version.fingerprint == "first"
    assert [until.timestamp() for until in toy.loads] == [1_700_000_000.001] * 2


def test_a_trial_that_kills_two_workers_fails_and_the_run_goes_on(toy, site, run_jobs):
    run = start_run(site, "toy", None, trial_limit=6)
    toy.during_fit = lambda params: throw(Killed()) if len(toy.fits) in (3, 4) else None
    kill_and_sweep()
    kill_and_sweep()
    run_jobs()
    assert [trial.state for trial in run.trials.all()] == ["done"] * 2 + ["failed"] + ["done"] * 3
    assert "died twice" in run.trials.get(number=3).error


def test_a_worker_given_up_for_dead_cannot_overwrite_its_trial(toy, site):
    run = start_run(site, "toy", None, trial_limit=2)
    at_fit(toy, 2, lambda: run.trials.filter(number=2).update(claim=uuid.uuid4(), state="done", loss=5) and None)
    runner.run_next(Lane.TRAIN)
    assert run.trials.get(number=2).loss == 5


def test_a_long_run_lets_a_quick_one_pass(toy, site, run_jobs, monkeypatch):
    monkeypatch.setattr("worker.tasks.training.TURN_SECONDS", 0)
    long = start_run(site, "toy", None, trial_limit=10)
    at_fit(toy, 3, lambda: start_run(site, "toy", None, model="plain") and None)
    run_jobs()
    assert toy.fits[3] == ({}, 1)
    assert long.trials.filter(state="done").count() == 10
    assert ModelVersion.objects.count() == 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"model": "nope"}, "no toy model “nope”. Choose from: bowl, plain"),
        ({"tuner": "nope"}, "no tuner"),
        ({"budget_seconds": math.nan}, "budget"),
        ({"budget_seconds": 0}, "budget"),
        ({"trial_limit": 10**6}, "trials"),
        ({"seed": -1}, "seed"),
        ({"ranges": {"rate": [0.01, 0.1]}}, "Ranges are for tuning"),
        ({"tuner": "ssa", "ranges": {"depth": [1, 2]}}, "no setting “depth”"),
        ({"tuner": "ssa", "ranges": {"rate": [0.1, 0.01]}}, "Keep within 0.0001 to 1"),
        ({"tuner": "ssa", "ranges": {"rate": ["a", "b"]}}, "no range for rate"),
        ({"tuner": "ssa", "ranges": {"width": [8.5, 9]}}, "whole numbers"),
        ({"tuner": "ssa", "ranges": {"shape": ["round"]}}, "Keep within flat, deep"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_nothing(toy, site, arguments, reason):
    with pytest.raises(Refusal, match=reason):
        start_run(site, "toy", None, **arguments)
    assert not Job.objects.exists()
