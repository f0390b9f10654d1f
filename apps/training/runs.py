"""Starting, cancelling and resuming runs."""

from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from apps.datasets.models import Dataset
from apps.jobs import queue, upkeep
from apps.jobs.models import Lane
from apps.sites.models import Site
from apps.sites.people import Person, name_of
from apps.training.catalogue import find_model, find_task, find_tuner
from apps.training.catalogue.entries import TaskEntry
from apps.training.models import Run
from apps.training.ranges import settings_within
from minesafety.refusal import Refusal

LEAD_JOB = "worker.tasks.training.lead"
DEFAULT_BUDGET_SECONDS = 600
LONGEST_BUDGET_SECONDS = 7 * 86400
MOST_TRIALS = 1000
LARGEST_SEED = 2**31 - 1


@transaction.atomic
def start_run(
    site: Site,
    task: str,
    user: Person,
    *,
    dataset: Dataset | None = None,
    model: str | None = None,
    tuner: str | None = None,
    until: datetime | None = None,
    budget_seconds: float | None = None,
    seed: int = 0,
    options: dict[str, Any] | None = None,
    activate: bool = False,
    ranges: dict[str, list[Any]] | None = None,
    trial_limit: int | None = None,
    in_foreground: bool = False,
) -> Run:
    """Queue a run. With no tuner, budget or trial limit it fits the defaults once."""
    entry = find_task(task)
    chosen = find_model(entry, model)
    _check_dataset(entry, site, dataset)
    _check_limits(budget_seconds, trial_limit, seed)
    tuned = bool(tuner or budget_seconds or trial_limit)
    most_trials = (trial_limit or MOST_TRIALS) if tuned else 1
    settings_within(chosen, ranges or {}, most_trials)
    if until and entry.trains_on != "site":
        raise Refusal(f"“{entry.title}” trains on a whole data set, so it takes no end time.")
    account = user if isinstance(user, User) else None
    title = f"{'Tune' if tuned else 'Train'}: {entry.title} ({chosen.name})"
    job = queue.enqueue(site, LEAD_JOB, title, lane=Lane.TRAIN, user=account, in_foreground=in_foreground)
    run = Run.objects.create(
        site=site,
        dataset=dataset,
        task=entry.name,
        model=chosen.name,
        tuner=find_tuner(chosen, tuner or "auto") if tuned else "",
        job=job,
        created_by=account,
        trained_by=name_of(user),
        until=until,
        budget_seconds=budget_seconds or (DEFAULT_BUDGET_SECONDS if tuned and not trial_limit else None),
        trial_limit=most_trials,
        seed=seed,
        options=options or {},
        ranges=ranges or {},
        activate=activate,
    )
    job.url = run.get_absolute_url()
    job.save(update_fields=["url"])
    return run


def cancel_run(run: Run) -> None:
    """The best model so far is already stored, so nothing is lost but the trials now running."""
    queue.cancel(run.job)


def resume_run(run: Run, in_foreground: bool = False) -> None:
    """Carry on with what is left of the budget. A run that failed without a model starts afresh."""
    upkeep.sweep(patience=1)  # with no server running, nothing else notices that a command was killed
    run.job.refresh_from_db()
    if not run.job.can_retry:
        raise Refusal("Only a run that was cancelled or failed can be resumed.")
    queue.retry(run.job, in_foreground)


def _check_dataset(task: TaskEntry, site: Site, dataset: Dataset | None) -> None:
    if task.trains_on == "site":
        if dataset:
            raise Refusal(f"“{task.title}” uses the site's readings, not a data set.")
    elif dataset is None or dataset.site_id != site.pk:
        raise Refusal(f"“{task.title}” needs one of this site's data sets.")
    elif dataset.task != task.name:
        raise Refusal(f"The data set “{dataset}” is for {dataset.task}, not {task.name}.")


def _check_limits(budget_seconds: float | None, trial_limit: int | None, seed: int) -> None:
    if budget_seconds is not None and not 1 <= budget_seconds <= LONGEST_BUDGET_SECONDS:
        raise Refusal(f"The budget must be between 1 and {LONGEST_BUDGET_SECONDS:,} seconds (a week).")
    if trial_limit is not None and not 1 <= trial_limit <= MOST_TRIALS:
        raise Refusal(f"The number of trials must be between 1 and {MOST_TRIALS:,}.")
    if not 0 <= seed <= LARGEST_SEED:
        raise Refusal(f"The seed must be between 0 and {LARGEST_SEED:,}.")
