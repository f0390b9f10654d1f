"""Putting jobs on the table. The row is the truth; Celery, where there is one, only carries its id."""

import logging
from functools import cache
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.jobs.models import Job, Lane, State
from apps.sites.models import Site
from minesafety.refusal import Refusal

logger = logging.getLogger(__name__)
CELERY_TASK = "run_job"
MOST_DEATHS = 3  # a job that keeps killing its worker, or filling the disk, must not hold up its lane for ever


def enqueue(
    site: Site | None,
    function: str,
    title: str,
    arguments: dict[str, Any] | None = None,
    *,
    lane: Lane = Lane.FILES,
    user: User | None = None,
    url: str = "",
    in_foreground: bool = False,
) -> Job:
    """Have a worker call `function(job, **arguments)`. It is called again if the worker dies."""
    job = Job.objects.create(
        site=site,
        function=function,
        title=title,
        arguments=arguments or {},
        lane=lane,
        created_by=user,
        url=url,
        in_foreground=in_foreground,
    )
    deliver(job)
    return job


def enqueue_recurring(function: str) -> None:
    enqueue(None, function, function, lane=Lane.ANALYSIS if function in settings.ANALYSIS_JOBS else Lane.LIVE)


def requeue(job: Job, rows: QuerySet[Job], in_foreground: bool = False, **changes: Any) -> bool:
    """Put the job back in the queue, if it is still among `rows`."""
    fresh = {"claim": None, "progress": 0, "message": "", "error": "", "cancel_requested": False, "finished_at": None}
    job.in_foreground, now = in_foreground, timezone.now()
    moved = rows.filter(pk=job.pk).update(
        state=State.QUEUED, in_foreground=in_foreground, queued_at=now, heartbeat_at=now, **fresh, **changes
    )
    if moved:
        deliver(job)
    return bool(moved)


def retry(job: Job, in_foreground: bool = False) -> None:
    if not requeue(job, Job.objects.filter(state__in=[State.FAILED, State.CANCELLED]), in_foreground, deaths=0):
        raise Refusal("Only a job that failed or was cancelled can be retried.")


def rescue(job: Job, cause: str) -> None:
    """Its attempt was cut short. It starts again, or else fails with this cause."""
    attempt, now = job.this_attempt(), timezone.now()
    attempt.filter(cancel_requested=True).update(state=State.CANCELLED, finished_at=now)
    if job.in_foreground:
        attempt.update(state=State.FAILED, finished_at=now, error="The command that ran it was stopped.")
    else:
        error = f"It was cut short {MOST_DEATHS} times. {cause}"
        attempt.filter(deaths__gte=MOST_DEATHS - 1).update(state=State.FAILED, finished_at=now, error=error)
        requeue(job, attempt, deaths=F("deaths") + 1)


def cancel(job: Job) -> None:
    """A waiting job ends at once, and a running one at its next report."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=State.QUEUED).update(state=State.CANCELLED, finished_at=timezone.now())
    row.filter(state=State.RUNNING).update(cancel_requested=True)


@cache
def celery_app() -> Any:
    from celery import Celery  # slow to import, and unused without Redis

    app = Celery("minesafety", broker=settings.REDIS_URL)
    app.conf.update(
        task_ignore_result=True,
        # Together these keep a busy worker from holding on to a job that an idle one could start.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        broker_connection_max_retries=None,
        # A page or the sweep must not wait for a Redis that is down. Workers reconnect whatever this says.
        broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0},
    )
    return app


def messages_in(lane: str) -> int | None:
    """How many ids Redis holds for the lane's workers, or None while it is down."""
    try:
        with celery_app().pool.acquire(block=True) as broker:
            return broker.default_channel.queue_declare(lane).message_count
    except Exception as error:
        logger.warning("Redis is not available: %s", error)
        return None


def deliver(job: Job) -> None:
    def send() -> None:
        try:
            celery_app().send_task(CELERY_TASK, [job.pk], queue=job.lane, retry=False)
        except Exception as error:  # the sweep sends it again
            logger.warning("Job %s could not be sent to Redis: %s", job.pk, error)

    if settings.REDIS_URL and not job.in_foreground:
        transaction.on_commit(send)
