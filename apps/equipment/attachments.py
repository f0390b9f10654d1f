"""Recordings and photos of a machine."""

import uuid
from pathlib import PurePosixPath

from django.core.files.base import ContentFile, File
from django.db import transaction
from django.http import FileResponse, Http404, HttpResponse

from apps.equipment import sound
from apps.equipment.log import checked_note, past
from apps.equipment.models import Attachment, Machine
from apps.equipment.register import outdate
from apps.training.runs import Person, name_of
from minesafety import images
from minesafety.refusal import Refusal

LARGEST_BYTES = 64 * 2**20
PREVIEW_PIXELS = 640


def attach(machine: Machine, person: Person, file: File, time: int | None = None, note: str = "") -> Attachment:
    """It is kept as it came, once it has been seen to open."""
    name = "".join(filter(str.isprintable, PurePosixPath(file.name or "").name))[-200:]
    if (file.size or 0) > LARGEST_BYTES:
        raise Refusal(f"{name} is larger than the limit of {LARGEST_BYTES >> 20} MB.")
    content, suffix = file.read(), PurePosixPath(name).suffix.lower()
    kind = Attachment.Kind.SOUND if suffix in sound.SOUND_SUFFIXES else Attachment.Kind.PICTURE
    if kind == Attachment.Kind.SOUND:
        sound.decode(content, name)
    elif suffix in images.PICTURE_SUFFIXES:
        images.inspect(content, name)
    else:
        raise Refusal(f"{name} is neither a recording (WAV, FLAC, MP3, Ogg, M4A) nor a photo (JPEG, PNG, WebP, TIFF).")
    said = {"name": name, "time": past(time), "note": checked_note(note), "by": name_of(person)}
    attachment = Attachment(machine=machine, kind=kind, **said)
    attachment.original.save(f"{uuid.uuid4().hex}{suffix}", ContentFile(content), save=False)
    with transaction.atomic():
        attachment.save()
        outdate(machine)
    return attachment


def remove(attachment: Attachment) -> None:
    with transaction.atomic():
        attachment.delete()
        outdate(attachment.machine)
    attachment.original.delete(save=False)


def content_of(attachment: Attachment) -> bytes:
    try:
        with attachment.original.open("rb") as file:
            return file.read()
    except FileNotFoundError:
        raise Refusal(f"{attachment.name} is missing from the data folder. Restore it, or remove it.") from None


def download(attachment: Attachment) -> FileResponse:
    try:
        return FileResponse(attachment.original.open("rb"), as_attachment=True, filename=attachment.name)
    except FileNotFoundError:
        raise Http404 from None


def preview(attachment: Attachment) -> HttpResponse:
    """Written afresh in a format that every browser shows, so that no user's bytes are ever served inline."""
    content, headers = content_of(attachment), {"Cache-Control": "private, max-age=86400"}
    if attachment.kind == Attachment.Kind.SOUND:
        return HttpResponse(sound.to_wav(*sound.decode(content)), "audio/wav", headers=headers)
    return HttpResponse(images.to_jpeg(images.decode(content, longest=PREVIEW_PIXELS)), "image/jpeg", headers=headers)
