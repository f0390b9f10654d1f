"""The Celery worker, which hands each job id to the one runner."""

from django.db import close_old_connections

from apps.jobs import runner
from apps.jobs.queue import CELERY_TASK, celery_app

app = celery_app()


@app.task(name=CELERY_TASK)
def run_job(job_id: int) -> None:
    close_old_connections()
    runner.run(job_id)
