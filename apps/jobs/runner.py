"""The one place where jobs run, whether for a polling worker, for Celery or for a command."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.jobs.models import Cancelled, Job, State
from apps.jobs.queue import requeue, rescue
from minesafety.refusal import Refusal
from minesafety.unavailable import why_unavailable

logger = logging.getLogger(__name__)
HEARTBEAT_SECONDS, PAUSE_SECONDS = 5, 1
LEAST_ROOM = 2**20  # bytes that the disks must take before an interrupted job starts again


def run(job_id: int, listener: Callable[[str], None] | None = None) -> bool:
    """Run the job if it is still waiting, and say whether it was. So a second delivery does nothing."""
    now, claim = timezone.now(), uuid.uuid4()
    Job.objects.filter(pk=job_id, state=State.QUEUED).update(
        state=State.RUNNING, claim=claim, host=socket.gethostname(), pid=os.getpid(), started_at=now, heartbeat_at=now
    )
    job = Job.objects.select_related("site", "created_by").filter(pk=job_id, claim=claim).first()
    if job is None:
        return False
    job.listener = listener
    try:
        with _heartbeat(job):
            result = import_string(job.function)(job, **job.arguments)
        _finish(job, State.DONE, result=result, progress=1)
    except Cancelled:
        _finish(job, State.CANCELLED)
    except Refusal as refusal:
        _finish(job, State.FAILED, error=str(refusal))
    except Exception as error:
        if reason := why_unavailable(error):
            logger.warning("Job %s (%s) was interrupted: %s", job.pk, job.function, error)
            _start_again(job, reason)
        else:
            logger.exception("Job %s (%s) failed", job.pk, job.function)
            _finish(job, State.FAILED, error=f"{type(error).__name__}: {error}")
    except KeyboardInterrupt:
        if job.in_foreground:
            _finish(job, State.CANCELLED)
        else:
            requeue(job, job.this_attempt())  # the server is stopping, and takes it up at its next start
        raise
    return True


def run_next(lane: str) -> bool:
    """Run the lane's oldest waiting job, and say whether there was one."""
    waiting = Job.objects.filter(state=State.QUEUED, lane=lane, in_foreground=False)
    oldest = waiting.order_by("queued_at", "id").values_list("pk", flat=True).first()
    if oldest is not None:
        run(oldest)
    return oldest is not None


def run_here(job: Job, listener: Callable[[str], None] | None = None) -> Any:
    """For commands: run a job that was queued `in_foreground`, and return its result or refuse with its error."""
    run(job.pk, listener)
    job.refresh_from_db()
    if job.state != State.DONE:
        raise Refusal(job.error or f"{job.title} was cancelled.")
    return job.result


def _finish(job: Job, state: State, **outcome: Any) -> None:
    _once_possible(job, lambda: job.this_attempt().update(state=state, finished_at=timezone.now(), **outcome))


def _start_again(job: Job, reason: str) -> None:
    if job.in_foreground:
        _finish(job, State.FAILED, error=reason)
        return
    _once_possible(job, _try_the_disk)
    _once_possible(job, lambda: rescue(job, reason))


def _try_the_disk() -> None:
    """By writing, as the free space says nothing of a quota."""
    for folder in (settings.HOME, None):  # the system's temporary files may have a disk of their own
        with TemporaryFile(dir=folder) as file:
            file.write(bytes(LEAST_ROOM))


def _once_possible(job: Job, write: Callable[[], object]) -> None:
    """A worker outwaits the database and the disk, or work that is done would be done again. A command does not."""
    while True:
        try:
            write()
            return
        except (Error, OSError) as error:
            if job.in_foreground or not why_unavailable(error):
                raise
            connection.close()
            time.sleep(PAUSE_SECONDS)


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                job.this_attempt().update(heartbeat_at=timezone.now())
            except Error:
                logger.warning("Job %s missed a heartbeat", job.pk)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
