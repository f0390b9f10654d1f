"""One worker's part in a run: claiming trials from the table, and running them."""

import logging
import math
import time
from collections.abc import Sequence

from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.jobs.models import UNFINISHED, Cancelled, Job, State
from apps.training.archive import strict_json
from apps.training.models import Run, Trial
from apps.training.ranges import settings_within
from apps.training.trials import seconds_left, trials_of
from minesafety.refusal import Refusal
from minesafety.unavailable import why_unavailable
from worker.ml.contract import Monitor, Problem
from worker.ml.tuning import tuner
from worker.ml.tuning.space import Space
from worker.tasks.model_files import keep_if_best

logger = logging.getLogger(__name__)
WAIT_SECONDS = 0.1
SAVE_EVERY_SECONDS = 0.5
MOST_DEATHS = 2  # a trial gets one more chance, in case its worker's death was not its doing
HOPELESS_AFTER = 6  # failures with no success
MOST_CURVE_POINTS = 400


class OutOfTime(BaseException):
    """Unwinds a trial when the budget ends."""


class TrialWorker:
    def __init__(self, run: Run, job: Job, problem: Problem) -> None:
        self.run, self.job, self.problem = run, job, problem
        self.attempt = str(job.claim)
        model = run.model_entry
        efforts = tuner.EFFORTS if model.short_trials else (tuner.FULL,)
        space = Space(settings_within(model, run.ranges, run.trial_limit))
        self.tuner = tuner.Tuner(space, run.tuner, run.seed, efforts)
        self.is_over = False
        self._deadline, self._claimed_at = math.inf, 0.0

    def claim(self) -> Trial | None:
        """The next trial, now this worker's. With none to be had it waits a moment, or finds the search over."""
        began, self._claimed_at = timezone.now(), time.monotonic()
        self._report(self.job.progress, self.job.message)
        self._release_orphans()
        trials = trials_of(self.run)
        left = seconds_left(self.run, trials)
        self._deadline = time.monotonic() + left
        mine = {"state": Trial.State.RUNNING, "claim": self.attempt, "started_at": began, "seconds": 0}
        for trial in trials:
            if trial.state == Trial.State.STOPPED and (left > 0 or trial.number == 1):
                taken = self.run.trials.filter(pk=trial.pk, state=Trial.State.STOPPED).update(curve=[], **mine)
                return self.run.trials.get(pk=trial.pk) if taken else None
        if chosen := self._choose(trials, left):
            try:
                with transaction.atomic():
                    return self.run.trials.create(
                        number=len(trials) + 1, params=chosen.params, effort=chosen.effort, **mine
                    )
            except IntegrityError:
                return None  # another worker was quicker
        self.is_over = all(trial.state != Trial.State.RUNNING for trial in trials)
        time.sleep(0 if self.is_over else WAIT_SECONDS)
        return None

    def perform(self, trial: Trial) -> None:
        """Whatever goes wrong in the model fails this trial alone."""
        try:
            self._save(trial, loss=self._train(trial), state=Trial.State.DONE)
        except OutOfTime:
            self._save(trial, state=Trial.State.STOPPED)
        except (Cancelled, KeyboardInterrupt, DatabaseError):
            self._save(trial, state=Trial.State.STOPPED)
            raise
        except Exception as error:
            if why_unavailable(error):
                self._save(trial, state=Trial.State.STOPPED)
                raise
            self._save(trial, state=Trial.State.FAILED, error=_explain(error))
        # Deaths count against a job only when they come one after another.
        self.job.this_attempt().filter(deaths__gt=0).update(deaths=0)

    def _choose(self, trials: Sequence[Trial], left: float) -> tuner.Trial | None:
        failures = sum(trial.state == Trial.State.FAILED for trial in trials)
        hopeless = failures >= HOPELESS_AFTER and all(trial.loss is None for trial in trials)
        if hopeless or len(trials) >= self.run.trial_limit:
            return None
        history = [
            tuner.Trial(each.params, each.effort, math.inf if each.error else each.loss, each.seconds)
            for each in trials
        ]
        return self.tuner.next_trial(history, left, is_last=len(trials) + 1 == self.run.trial_limit)

    def _train(self, trial: Trial) -> float:
        """A new leader is made into a model at once, so that Cancel has one to keep. No other sees the test data."""
        run, is_first = self.run, trial.number == 1
        if not is_first:
            monitor = self._monitor(trial, self._deadline, trial.curve)
            loss = _finite(self.problem.trial(run.model, trial.params, trial.effort, run.seed, monitor))
            if not trial.is_full or run.versions.filter(validation_loss__lte=loss).exists():
                return loss
        monitor = self._monitor(trial, math.inf, trial.curve if is_first else [])
        fitted = self.problem.fit(run.model, trial.params, run.seed, monitor)
        loss = _finite(fitted.validation_loss)
        keep_if_best(run, trial.params, fitted)
        return loss

    def _monitor(self, trial: Trial, deadline: float, curve: list[list[float | None]]) -> Monitor:
        saved_at = -math.inf

        def monitor(fraction: float, training_loss: float, validation_loss: float) -> None:
            nonlocal saved_at
            if math.isfinite(training_loss) or math.isfinite(validation_loss):
                curve.append(strict_json([fraction, training_loss, validation_loss]))
            if len(curve) > MOST_CURVE_POINTS:
                del curve[1::2]
            now = time.monotonic()
            if now > deadline:
                raise OutOfTime
            if now - saved_at >= SAVE_EVERY_SECONDS:
                saved_at = now
                self._save(trial)
                message = f"Trial {trial.number}" if self.run.tuner else "Training"
                self._report(self._progress(trial, fraction), message)

        return monitor

    def _progress(self, trial: Trial, fraction: float) -> float:
        by_trials = (trial.number - 1 + fraction) / self.run.trial_limit
        if not self.run.budget_seconds:
            return by_trials
        return max(by_trials, 1 - (self._deadline - time.monotonic()) / self.run.budget_seconds)

    def _report(self, progress: float, message: str) -> None:
        """Raises Cancelled once this job, or the run that it helps, is no longer wanted."""
        self.job.report(progress, message)
        if not Job.objects.filter(pk=self.run.job_id, state__in=UNFINISHED, cancel_requested=False).exists():
            raise Cancelled

    def _save(self, trial: Trial, **outcome: object) -> None:
        seconds = time.monotonic() - self._claimed_at  # so that a change of the clock does not use up the budget
        self._running().filter(pk=trial.pk, claim=self.attempt).update(seconds=seconds, curve=trial.curve, **outcome)

    def _running(self) -> QuerySet[Trial]:
        return self.run.trials.filter(state=Trial.State.RUNNING)

    def _release_orphans(self) -> None:
        alive = Job.objects.filter(state=State.RUNNING, claim__isnull=False).values("claim")
        orphans = self._running().exclude(claim__in=alive)
        if orphans.exists():
            error = "Its worker died twice while running it. It may need more memory than the machine has."
            orphans.filter(deaths__gte=MOST_DEATHS - 1).update(state=Trial.State.FAILED, error=error)
            orphans.update(state=Trial.State.STOPPED, deaths=F("deaths") + 1)


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise Refusal("Training diverged: the validation loss is not a number.")
    return float(loss)


def _explain(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, MemoryError) or "out of memory" in str(error) or "can't allocate memory" in str(error):
        return "It ran out of memory."
    logger.exception("A trial failed")
    return f"{type(error).__name__}: {error}"[:1000]
