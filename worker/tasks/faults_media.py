"""Recordings and photos as the fault models read them."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from django.db.models import OuterRef, QuerySet, Subquery

from apps.equipment import sound
from apps.equipment.attachments import content_of
from apps.equipment.models import Attachment, Machine
from minesafety import images
from minesafety.refusal import Refusal
from worker.ml.faults import media

logger = logging.getLogger(__name__)
LONGEST_SIDE = 512  # pixels; more than any model looks at


class Taken(NamedTuple):
    time: int
    kind: str
    encoded: np.ndarray


def encode(kind: str, content: bytes, name: str) -> np.ndarray:
    if kind == Attachment.Kind.SOUND:
        return media.encode_sound(*sound.decode(content, name))
    return media.encode_picture(images.decode(content, name, LONGEST_SIDE))


def newest_of(machines: list[int]) -> QuerySet[Attachment]:
    """Each machine's last recording and last photo, which are all that its present score reads."""
    own = Attachment.objects.filter(machine=OuterRef("pk")).values("pk")
    newest = Machine.objects.filter(pk__in=machines).values_list(
        *(Subquery(own.filter(kind=kind)[:1]) for kind in Attachment.Kind.values)
    )
    return Attachment.objects.filter(pk__in=[pk for row in newest for pk in row if pk])


def taken_of(attachments: QuerySet[Attachment]) -> dict[int, list[Taken]]:
    """By machine, oldest first. Each is encoded once."""
    for attachment in attachments.exclude(encoding=media.FORMAT):
        try:
            encoded = np.ascontiguousarray(encode(attachment.kind, content_of(attachment), attachment.name))
        except Refusal as refusal:
            logger.warning("Attachment %s is left out: %s", attachment.pk, refusal)
            continue
        packed = safetensors.numpy.save({"encoded": encoded})
        Attachment.objects.filter(pk=attachment.pk).update(encoding=media.FORMAT, encoded=packed)
    found = defaultdict(list)
    rows = attachments.filter(encoding=media.FORMAT).order_by().values_list("time", "id", "machine", "kind", "encoded")
    for time, _, owner, kind, blob in sorted(rows):
        found[owner].append(Taken(time, kind, safetensors.numpy.load(bytes(blob))["encoded"]))
    return found


def by_step(taken: Iterable[Taken], times: np.ndarray) -> dict[str, dict[int, np.ndarray]]:
    """`sounds` and `pictures` of a machine whose steps end at these times. Any taken since go with the last."""
    placed: dict[str, dict[int, np.ndarray]] = {"sounds": {}, "pictures": {}}
    for each in taken:
        placed[f"{each.kind}s"][min(int(times.searchsorted(each.time)), len(times) - 1)] = each.encoded
    return placed
