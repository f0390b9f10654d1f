"""The one place where jobs run, whether for a polling worker, for Celery or for a command."""

import logging
import os
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError, connection
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.jobs.models import Cancelled, Job, State
from apps.jobs.queue import requeue
from minesafety.refusal import Refusal

logger = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 5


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
    oldest = waiting.order_by("heartbeat_at", "id").values_list("pk", flat=True).first()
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
    job.this_attempt().update(state=state, finished_at=timezone.now(), **outcome)


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                job.this_attempt().update(heartbeat_at=timezone.now())
            except DatabaseError:
                logger.warning("Job %s missed a heartbeat", job.pk)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
