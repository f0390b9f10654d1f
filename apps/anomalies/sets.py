"""A site's sets of curves, and keeping their suggestions up to date."""

from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from apps.anomalies.models import Episode, Episodes, Freshness
from apps.datasets.datasets import get_or_create_dataset
from apps.datasets.models import Dataset
from apps.jobs import queue
from apps.jobs.models import UNFINISHED, Job
from apps.sites.models import Site
from minesafety.refusal import Refusal

TASK = "curves"
OWN_EPISODES = "episodes"  # the data set that holds what is cut from a site's readings
STATES = ("waiting", "labelled")
SCAN_JOB = "worker.tasks.curves_jobs.find_episodes"
SUGGEST_JOB = "worker.tasks.curves_jobs.refresh_suggestions"


def sets_of(site: Site) -> QuerySet[Dataset]:
    return site.datasets.filter(task=TASK)


def own_set(site: Site) -> Dataset:
    return get_or_create_dataset(OWN_EPISODES, TASK, site)[0]


def episodes_of(site: Site) -> Episodes:
    """Those cut from the site's own readings."""
    return Episode.objects.all().current().filter(sensor__site=site)


def waiting_count(site: Site) -> int:
    """How many of the site's episodes wait for a label."""
    return episodes_of(site).waiting().count()


def counted_sets(site: Site) -> QuerySet[Any]:
    """Each with the number of its episodes that are `waiting` and `labelled`."""
    current, waiting = Q(episodes__is_withdrawn=False), Q(episodes__label="")
    counts = {
        "waiting": Count("episodes", filter=current & waiting),
        "labelled": Count("episodes", filter=current & ~waiting),
    }
    return sets_of(site).annotate(**counts).order_by("name")


def chosen_episodes(dataset: Dataset, state: str) -> Episodes:
    """Those that wait come most informative first, and then least certain first. Others come newest first."""
    episodes = Episode.objects.filter(dataset=dataset).current().listed()
    if state == "waiting":
        return episodes.waiting().order_by(F("suggestion__rank").asc(nulls_last=True), "suggestion__chance", "id")
    if state == "labelled":
        return episodes.labelled().order_by("-labelled_at", "-id")
    if state:
        raise Refusal(f"The state is one of: {', '.join(STATES)}.")
    return episodes.order_by("-start_time", "id")


def mark_changed(dataset: Dataset) -> None:
    """Have a worker revise the set's suggestions now."""
    if not Freshness.objects.filter(dataset=dataset).update(changes=F("changes") + 1):
        Freshness.objects.get_or_create(dataset=dataset)
    transaction.on_commit(lambda: wake(SUGGEST_JOB))


def is_fresh(dataset: Dataset) -> bool:
    return not Freshness.objects.filter(dataset=dataset, changes__gt=F("considered")).exists()


def wake(function: str) -> None:
    """Run a recurring job ahead of its time. It is one row, so a hundred labels leave no hundred jobs."""
    job = Job.objects.filter(site=None, function=function).first()
    if job is None:
        queue.enqueue_recurring(function)
    elif job.is_finished:
        queue.requeue(job, Job.objects.exclude(state__in=UNFINISHED), deaths=0)
