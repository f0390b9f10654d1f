"""What a run's trials add up to."""

import math
from collections.abc import Sequence
from datetime import timedelta

from apps.training.models import Run, Trial


def trials_of(run: Run) -> list[Trial]:
    return list(run.trials.defer("curve"))


def seconds_spent(trials: Sequence[Trial]) -> float:
    """The time during which any trial ran. Waiting for a worker, or for Resume, costs no budget."""
    total, covered_to = timedelta(), None
    for trial in sorted(trials, key=lambda trial: trial.started_at):
        start = max(trial.started_at, covered_to or trial.started_at)
        covered_to = max(start, trial.started_at + timedelta(seconds=trial.seconds))
        total += covered_to - start
    return total.total_seconds()


def seconds_left(run: Run, trials: Sequence[Trial]) -> float:
    return run.budget_seconds - seconds_spent(trials) if run.budget_seconds else math.inf


def best_trial(trials: Sequence[Trial]) -> Trial | None:
    fitted = [trial for trial in trials if trial.is_full and trial.loss is not None]
    return min(fitted, key=lambda trial: trial.loss or 0, default=None)


def time_left(run: Run, trials: Sequence[Trial]) -> float | None:
    """In seconds, for people: what remains of the budget, or else a guess from the pace so far."""
    if run.job.is_finished:
        return None
    left = seconds_left(run, trials)
    if 0 < left < math.inf:
        return left
    done = run.job.progress
    return seconds_spent(trials) * (1 - done) / done if 0.03 < done < 1 else None


def gain_over_defaults(trials: Sequence[Trial]) -> float | None:
    """By what percentage the best validation loss is below that of the defaults."""
    best = best_trial(trials)
    if best is None or best.loss is None or not trials[0].loss:
        return None
    return 100 * (trials[0].loss - best.loss) / abs(trials[0].loss)
