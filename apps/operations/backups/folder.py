"""Backups that administrators ask for in the browser or over the API. They lie in the data folder until deleted."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.http import FileResponse, Http404
from django.urls import reverse
from django.utils import timezone

from apps.jobs import queue
from apps.jobs.models import Job
from minesafety.epoch import from_ms
from minesafety.refusal import Refusal

JOB = f"{__name__}.make"
PATTERN = "minesafety-*.zip"


@dataclass(frozen=True)
class Stored:
    name: str
    size: int
    made_at: datetime


def place() -> Path:
    return settings.HOME / "backups"


def listed() -> list[Stored]:
    """Newest first."""
    found = ((path.name, path.stat()) for path in sorted(place().glob(PATTERN), reverse=True))
    return [Stored(name, status.st_size, from_ms(status.st_mtime_ns // 10**6)) for name, status in found]


def latest_job() -> Job | None:
    return Job.objects.filter(site=None, function=JOB).first()


@transaction.atomic
def ask_for(user: User) -> Job:
    """Asking again while one is being made gives that one."""
    if (job := latest_job()) and not job.is_finished:
        return job
    return queue.enqueue(None, JOB, "Back up the installation", user=user, url=reverse("backups"))


def make(job: Job) -> dict[str, Any]:
    from apps.operations.backups.making import back_up  # which the web process need not load

    place().mkdir(mode=0o700, exist_ok=True)
    for left in place().glob(f"{PATTERN}.partial"):  # by a worker that was killed
        left.unlink()
    path = place() / f"minesafety-{timezone.now():%Y-%m-%d-%H%M%S}.zip"
    return {"name": path.name, "missing_files": back_up(path, job.report).missing_files[:100]}


def download(name: str) -> FileResponse:
    return FileResponse(_path(name).open("rb"), as_attachment=True, content_type="application/zip")


def delete(name: str) -> None:
    try:
        _path(name).unlink()
    except PermissionError:  # as Windows says of a file that is open
        raise Refusal(f"{name} cannot be deleted now. Somebody may be downloading it.") from None


def _path(name: str) -> Path:
    if name not in (stored.name for stored in listed()):
        raise Http404
    return place() / name
