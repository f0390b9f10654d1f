"""What the supervisor does each second: rescue lost jobs, and start recurring ones."""

import socket
from datetime import timedelta

import psutil
from django.conf import settings
from django.db.models import F
from django.utils import timezone

from apps.jobs.models import UNFINISHED, Job, Lane, State
from apps.jobs.queue import deliver, enqueue, requeue

SILENT_FOR = timedelta(seconds=60)
MOST_DEATHS = 3  # a job that keeps killing its worker must not hold up its lane for ever


def sweep() -> None:
    now = timezone.now()
    for job in Job.objects.filter(state__in=UNFINISHED):
        silent = now - job.heartbeat_at > SILENT_FOR
        if job.state == State.RUNNING and (silent or _process_is_gone(job)):
            _rescue(job)
        elif job.state == State.QUEUED and silent and settings.REDIS_URL:
            Job.objects.filter(pk=job.pk).update(heartbeat_at=now)
            deliver(job)  # Redis may have lost it


def start_recurring() -> None:
    """Each recurring job is one row, queued again when it is due."""
    now = timezone.now()
    rows = {job.function: job for job in Job.objects.filter(site=None, function__in=settings.RECURRING_JOBS)}
    for function, seconds in settings.RECURRING_JOBS.items():
        job = rows.get(function)
        if job is None:
            enqueue(None, function, function, lane=Lane.LIVE)
        # abs(): a clock that was set back must not put it off.
        elif job.finished_at and abs(now - job.finished_at).total_seconds() >= seconds:
            requeue(job, Job.objects.exclude(state__in=UNFINISHED), deaths=0)


def _process_is_gone(job: Job) -> bool:
    if job.host != socket.gethostname():
        return False
    try:
        return psutil.Process(job.pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _rescue(job: Job) -> None:
    attempt, now = job.this_attempt(), timezone.now()
    if job.cancel_requested:
        attempt.update(state=State.CANCELLED, finished_at=now)
    elif job.in_foreground:
        attempt.update(state=State.FAILED, finished_at=now, error="The command that ran it was stopped.")
    elif job.deaths + 1 >= MOST_DEATHS:
        error = f"Its worker died {MOST_DEATHS} times. The machine may have run out of memory."
        attempt.update(state=State.FAILED, finished_at=now, error=error)
    else:
        requeue(job, attempt, deaths=F("deaths") + 1)
