"""Which detector a site's cameras use."""

import io
from datetime import datetime

from django.http import FileResponse

from apps.pictures.sets import TASK
from apps.sites.models import Site
from apps.training.files import export_name, read_archive
from apps.training.models import Activation, ModelVersion
from minesafety.refusal import Refusal


def detector_version(site: Site, as_of: datetime | None = None) -> ModelVersion | None:
    """The last to be activated, on any of the site's sets. None means the shipped one.

    One that lost to the detector in use is passed over, so that it neither displaces it nor blinds the cameras.
    """
    every = Activation.objects.filter(site=site, task=TASK, version__beats_baseline=True)
    standing = every.filter(at__lte=as_of).exclude(undone_at__lte=as_of) if as_of else every.filter(undone_at=None)
    latest = standing.select_related("version").first()
    return latest.version if latest else None


def onnx_of(version: ModelVersion) -> bytes:
    """The INT8 model alone, as the edge process takes it."""
    if version.task != TASK:
        raise Refusal(f"Version {version.pk} is not a flame detector.")
    return read_archive(version).arrays["onnx"].tobytes()


def download_onnx(version: ModelVersion) -> FileResponse:
    name = export_name(version).removesuffix(".safetensors") + ".onnx"
    return FileResponse(io.BytesIO(onnx_of(version)), as_attachment=True, filename=name)
