"""The Celery worker, which hands each job id to the one runner."""

import logging
import signal

from celery.exceptions import WorkerShutdown
from django.db import Error, close_old_connections

from apps.jobs import runner
from apps.jobs.queue import CELERY_TASK, celery_app

logger = logging.getLogger(__name__)
app = celery_app()


@app.task(name=CELERY_TASK)
def run_job(job_id: int) -> None:
    close_old_connections()
    # Told to stop, Celery would wait for the job, be killed for it, and so count a death against the job.
    celerys_own = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        runner.run(job_id)
    except KeyboardInterrupt:
        raise WorkerShutdown(0) from None
    except Error as error:  # it still waits, so the sweep sends it again
        logger.warning("The database failed, so job %s was not started: %s", job_id, error)
    finally:
        signal.signal(signal.SIGTERM, celerys_own)
