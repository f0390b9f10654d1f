"""A model's file in the data folder."""

import uuid
from typing import IO

from django.core.files.base import ContentFile
from django.http import FileResponse

from apps.training.archive import Archive, unpack
from apps.training.models import ModelVersion
from minesafety.refusal import Refusal


def attach_file(version: ModelVersion, content: bytes) -> None:
    version.file.save(f"{uuid.uuid4().hex}.safetensors", ContentFile(content), save=False)


def open_file(version: ModelVersion) -> IO[bytes]:
    try:
        return version.file.storage.open(str(version.file.name))
    except FileNotFoundError:
        raise Refusal(f"The file of {version} is missing from the data folder. Restore it, or train again.") from None


def read_archive(version: ModelVersion) -> Archive:
    with open_file(version) as file:
        try:
            return unpack(file.read())
        except (Refusal, OSError):
            state = "is damaged, cut short or from a later release"
            raise Refusal(f"The file of {version} {state}. Restore it from a backup, or train again.") from None


def export_name(version: ModelVersion) -> str:
    return f"{version.site.slug}-{version.task}-{version.model}-{version.pk}.safetensors"


def download(version: ModelVersion) -> FileResponse:
    return FileResponse(open_file(version), as_attachment=True, filename=export_name(version))
