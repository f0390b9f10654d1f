"""Files that arrive over HTTP, to be imported or scored by a job."""

import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse

from apps.datasets.models import Dataset
from apps.equipment.models import TASK
from apps.equipment.sets import import_runs
from apps.jobs import queue
from apps.jobs.models import Job
from apps.sites.models import Site
from apps.training.models import ModelVersion
from apps.training.versions import active_version
from minesafety.file_names import portable
from minesafety.refusal import Refusal
from minesafety.unavailable import why_unavailable

IMPORT_JOB = f"{__name__}.import_job"
PREDICT_JOB = "worker.tasks.faults_predictions.predict_job"
LARGEST_BYTES = 512 * 2**20


def start_import(site: Site, user: User | None, files: Sequence[File], dataset: str, date_order: str = "") -> Job:
    arguments = {"folder": _keep(files), "dataset": dataset, "date_order": date_order}
    url = reverse("fault-data", args=[site.slug])
    return queue.enqueue(site, IMPORT_JOB, f"Import into {dataset}", arguments, user=user, url=url)


def start_prediction(
    dataset: Dataset, user: User | None, files: Sequence[File], within: float | None = None, date_order: str = ""
) -> Job:
    version = model_of(dataset)
    arguments = {"folder": _keep(files), "version_id": version.pk, "within": within, "date_order": date_order}
    with transaction.atomic():
        job = queue.enqueue(dataset.site, PREDICT_JOB, f"Score a file with {dataset}", arguments, user=user)
        job.url = reverse("fault-prediction", args=[dataset.site.slug, job.pk])
        job.save(update_fields=["url"])
    return job


def model_of(dataset: Dataset) -> ModelVersion:
    if version := active_version(dataset.site, TASK, dataset):
        return version
    raise Refusal(f"The data set “{dataset}” has no active model. Train one first: train faults --dataset {dataset}")


def import_job(job: Job, folder: str, dataset: str, date_order: str) -> dict[str, Any]:
    from apps.equipment.layouts.reader import Reading, read_runs  # slow to import

    assert job.site
    with kept(folder) as paths:
        job.report(0, "Reading")
        runs = read_runs(paths, Reading(job.site.timezone, date_order))
        job.report(0.6, "Checking and storing")
        found, said = import_runs(job.site, dataset, runs, ", ".join(path.name for path in paths), job.created_by)
    return {"dataset": found.pk, "message": said}


@contextmanager
def kept(folder: str) -> Iterator[list[Path]]:
    """They are deleted once the job has ended, but outlive an attempt that is cut short."""
    place = Path(default_storage.path(folder))
    if not place.is_dir():
        raise Refusal("The files are no longer kept. Upload them again.")
    try:
        yield sorted(place.iterdir())
    except Exception as error:
        if not why_unavailable(error):
            shutil.rmtree(place, ignore_errors=True)
        raise
    shutil.rmtree(place, ignore_errors=True)


def _keep(files: Sequence[File]) -> str:
    """Under their own names, which is how the published layouts are known."""
    if not files:
        raise Refusal("Choose a file.")
    if sum(file.size or 0 for file in files) > LARGEST_BYTES:
        raise Refusal(f"The files are larger than the limit of {LARGEST_BYTES >> 20} MB. Send them in parts.")
    folder = f"equipment/incoming/{uuid.uuid4().hex}"
    for file in files:
        default_storage.save(f"{folder}/{portable(file.name or '')}", file)
    return folder
