"""Pictures that arrive over HTTP. They are kept until a job has imported them, so a question costs no second upload."""

import uuid
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse

from apps.datasets.datasets import get_or_create_dataset
from apps.jobs import queue
from apps.jobs.models import Job
from apps.pictures.files import forget_upload
from apps.pictures.importing import Delivery
from apps.pictures.sets import IMPORT_JOB, TASK, sets_of
from apps.sites.models import Site
from minesafety.archives import open_members
from minesafety.refusal import Refusal


def upload(
    site: Site,
    user: User | None,
    files: Sequence[UploadedFile],
    dataset: str,
    flame_classes: str = "",
    split: str = "",
    overwrite: bool = False,
) -> Job:
    if not files:
        raise Refusal("Choose at least one file.")
    found, _ = get_or_create_dataset(dataset, TASK, site)
    received = [(file.name, default_storage.save(f"pictures/incoming/{uuid.uuid4().hex}", file)) for file in files]
    options = {"flame_classes": flame_classes, "split": split, "overwrite": overwrite}
    title = f"Import {files[0].name}" + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    url = reverse("picture-set", args=[site.slug, found.pk])
    return queue.enqueue(
        site, IMPORT_JOB, title, {"dataset": found.pk, "files": received, **options}, user=user, url=url
    )


def run_import(
    job: Job, dataset: int, files: list[list[str]], flame_classes: str, split: str, overwrite: bool
) -> dict[str, Any]:
    assert job.site
    found = sets_of(job.site).get(pk=dataset)
    job.report(0, "Reading the labels")
    with open_members((name, Path(default_storage.path(stored))) for name, stored in files) as members:
        outcome = Delivery(members, flame_classes).add_to(found, job.created_by, split, overwrite, job.report)
    forget_upload(files)
    return {"dataset": dataset, "summary": str(outcome), **asdict(outcome)}


def try_again(job: Job, flame_classes: str) -> None:
    _check_stopped(job)
    Job.objects.filter(pk=job.pk).update(arguments=job.arguments | {"flame_classes": flame_classes})
    queue.retry(job)


def discard(job: Job) -> None:
    _check_stopped(job)
    forget_upload(job.arguments["files"])
    job.delete()


def _check_stopped(job: Job) -> None:
    if not job.can_retry:
        raise Refusal("Only an import that failed or was cancelled can be tried again or discarded.")
