"""Pictures' bytes in the data folder, which is never served as it is: each request passes the site's guard."""

import hashlib
from collections.abc import Sequence

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import HttpResponse

from apps.pictures.models import Picture
from apps.sites.models import Site
from minesafety import images
from minesafety.refusal import Refusal

SIZES = {"small": 320, "large": 2560}  # pixels along the longer side


def keep(site: Site, data: bytes) -> tuple[str, str]:
    """The stored file's name, and its hash."""
    digest = hashlib.sha256(data).hexdigest()
    name = f"pictures/{site.pk}/{digest[:2]}/{digest}"
    if default_storage.exists(name):
        if default_storage.size(name) == len(data):
            return name, digest
        default_storage.delete(name)  # a killed import left part of it
    return default_storage.save(name, ContentFile(data)), digest


def read(name: str) -> bytes:
    try:
        with default_storage.open(name) as file:
            return file.read()
    except FileNotFoundError:
        raise Refusal(f"The file {name} is missing from the data folder. Import its picture again.") from None


def forget(site: Site, names: Sequence[str]) -> None:
    """Deletes those that no other set holds."""
    for name in set(names) - set(Picture.objects.filter(site=site).values_list("file", flat=True)):
        default_storage.delete(name)


def forget_upload(received: Sequence[Sequence[str]]) -> None:
    for _, stored in received:
        default_storage.delete(stored)


def respond(picture: Picture, size: str) -> HttpResponse:
    """Always as a fresh, upright JPEG: browsers show no TIFF, and a camera's EXIF can tell where it was."""
    if size not in SIZES:
        raise Refusal(f"The size is one of: {', '.join(SIZES)}.")
    pixels = images.decode(read(str(picture.file.name)), picture.name, SIZES[size])
    jpeg = images.to_jpeg(pixels, 92 if size == "large" else 80)
    return HttpResponse(jpeg, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
