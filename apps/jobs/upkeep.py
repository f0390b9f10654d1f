"""What the supervisor does each second: rescue lost jobs, and start recurring ones."""

import socket
from collections import Counter
from datetime import timedelta

import psutil
from django.conf import settings
from django.utils import timezone

from apps.jobs.models import UNFINISHED, Job, State
from apps.jobs.queue import deliver, enqueue_recurring, messages_in, requeue, rescue

SILENT_FOR = timedelta(seconds=60)
# After a change of the clock, or a spell without the database, every job looks silent until its next heartbeat.
SILENT_SWEEPS = 15
DELIVERED_WITHIN = timedelta(seconds=3)
_sweeps: Counter[object] = Counter()  # by job and heartbeat: how many have found it silent


def sweep(patience: int = SILENT_SWEEPS) -> None:
    """`patience` is how many sweeps must find a job silent. One whose process has gone is rescued at once."""
    jobs, now = list(Job.objects.filter(state__in=UNFINISHED)), timezone.now()
    running = {(job.pk, job.heartbeat_at): job for job in jobs if job.state == State.RUNNING}
    for beat in _sweeps.keys() - running.keys():
        del _sweeps[beat]
    for beat, job in running.items():
        _sweeps[beat] += abs(now - job.heartbeat_at) > SILENT_FOR
        if _sweeps[beat] >= patience or _process_is_gone(job):
            rescue(job, "Its worker died. The machine may have run out of memory.")
    if settings.REDIS_URL:
        waiting = [job for job in reversed(jobs) if job.state == State.QUEUED and not job.in_foreground]
        _deliver_lost([job for job in waiting if abs(now - job.queued_at) > DELIVERED_WITHIN])


def start_recurring() -> None:
    """Each recurring job is one row, queued again when it is due."""
    now = timezone.now()
    rows = {job.function: job for job in Job.objects.filter(site=None, function__in=settings.RECURRING_JOBS)}
    for function, seconds in settings.RECURRING_JOBS.items():
        job = rows.get(function)
        if job is None:
            enqueue_recurring(function)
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


def _deliver_lost(waiting: list[Job]) -> None:
    """Redis has lost some if it holds fewer than wait. Asking first keeps a stopped lane from piling up copies."""
    for lane, count in Counter(job.lane for job in waiting).items():
        if (held := messages_in(lane)) is None:
            return
        for job in (job for job in waiting if job.lane == lane and held < count):
            deliver(job)
