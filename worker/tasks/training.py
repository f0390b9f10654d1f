"""The jobs of a run: one that leads it from start to end, and helpers that lend it any idle workers."""

import time
from collections.abc import Callable
from importlib import import_module

from django.db.models import Max, QuerySet

from apps.jobs import queue
from apps.jobs.models import Cancelled, Job, Lane, State
from apps.training import versions
from apps.training.models import Run, Trial
from minesafety.epoch import from_ms
from minesafety.refusal import Refusal
from worker.ml.contract import Problem
from worker.tasks.training_trials import TrialWorker

HELPER_JOB = f"{__name__}.help_with"
TURN_SECONDS = 60  # how long a tuning run keeps its worker while other training waits


def lead(job: Job) -> dict[str, int] | None:
    run = job.run
    job.report(job.progress, "Preparing the data")
    if run.best_version is None and run.trials.filter(number=1, state=Trial.State.FAILED).exists():
        run.trials.all().delete()  # a retry, perhaps after the cause was put right
    try:
        worker = TrialWorker(run, job, _load_and_record(run))
        job.message = "Training"
        turn_ends = time.monotonic() + TURN_SECONDS
        finished = _work(worker, should_leave=lambda: time.monotonic() > turn_ends and _others_wait(job))
    finally:
        _helpers(run).exclude(state=State.RUNNING).delete()
    if not finished:
        job.report(job.progress)
        if not queue.requeue(job, job.this_attempt().filter(cancel_requested=False)):
            raise Cancelled
        return None
    if (version := run.best_version) is None:
        failed = run.trials.filter(state=Trial.State.FAILED).first()
        raise Refusal(failed.error if failed else "No trial finished.")
    versions.activate(version, run.trained_by, only_if_first=not run.activate, at_once=True)
    return {"run": run.pk, "version": version.pk}


def help_with(job: Job, run_id: int) -> None:
    run = Run.objects.get(pk=run_id)
    try:
        if not run.job.is_finished and not _others_wait(job):
            problem = _load(run)
            if problem.fingerprint != run.fingerprint:
                raise Refusal("The data has changed since the run began, so no more workers can join it.")
            _work(TrialWorker(run, job, problem), should_leave=lambda: _others_wait(job))
    except Cancelled:
        pass
    job.this_attempt().delete()  # its trials are its record


def _work(worker: TrialWorker, should_leave: Callable[[], bool]) -> bool:
    """Run trials, and say whether the search is over."""
    while True:
        if trial := worker.claim():
            _invite_helper(worker.run, worker.job)
            worker.perform(trial)
        elif worker.is_over:
            return True
        if worker.run.tuner and should_leave():
            return False


def _load(run: Run) -> Problem:
    problem: Problem = import_module(f"worker.tasks.{run.task}").load_problem(run)
    return problem


def _load_and_record(run: Run) -> Problem:
    newest = run.site.sensors.aggregate(time=Max("last_time"))["time"]
    if newest and run.tuner and run.until is None and run.dataset is None:
        # Feeds go on adding readings, and every trial must see the same ones, whichever worker loads them and when.
        run.until = from_ms(newest + 1)
    problem = _load(run)
    if problem.fingerprint != run.fingerprint and run.trials.filter(state=Trial.State.DONE).exists():
        raise Refusal(
            "The data has changed since this run began, so new trials could not be compared with its earlier ones. "
            "Its best model so far is kept. Start a new run to tune on the data as it is now."
        )
    run.fingerprint = problem.fingerprint
    run.data_start, run.data_end = problem.data_range or (None, None)
    run.save(update_fields=["until", "fingerprint", "data_start", "data_end"])
    return problem


def _helpers(run: Run) -> QuerySet[Job]:
    return Job.objects.filter(function=HELPER_JOB, arguments__run_id=run.pk)


def _invite_helper(run: Run, job: Job) -> None:
    """One invitation always stands, and whoever takes it posts the next, so a run spreads to every idle worker."""
    if run.tuner and not job.in_foreground and not _helpers(run).exclude(state=State.RUNNING).exists():
        title = f"Help run {run.pk}, if a worker is free"
        queue.enqueue(run.site, HELPER_JOB, title, {"run_id": run.pk}, lane=Lane.TRAIN, url=run.job.url)


def _others_wait(job: Job) -> bool:
    waiting = Job.objects.filter(lane=Lane.TRAIN, state=State.QUEUED, in_foreground=False)
    return not job.in_foreground and waiting.exclude(function=HELPER_JOB).exists()
