"""Changing a picture's label, with a record of what it was."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from apps.pictures.layouts.boxes import MOST_BOXES, Box, from_centre
from apps.pictures.models import Correction, Picture
from apps.training.runs import Person, name_of
from minesafety.refusal import Refusal


class Conflict(Refusal):
    """Someone else changed the picture first."""


@transaction.atomic
def relabel(
    picture: Picture, boxes: Sequence[Box] | None, split: str, person: Person, revision: int | None = None
) -> Picture:
    """No boxes means "no flame", and None takes the label away. `revision` is the one that the person saw."""
    checked = None if boxes is None else _checked(boxes)
    picture = Picture.objects.select_for_update().get(pk=picture.pk)
    if (checked, split) == (picture.boxes, picture.split):
        return picture
    if revision is not None and revision != picture.revision:
        raise Conflict(f"{picture.labelled_by} changed this picture after you opened it, so yours was not saved.")
    picture.corrections.create(boxes=picture.boxes, split=picture.split, by=name_of(person))
    picture.boxes, picture.flames, picture.split = checked, None if checked is None else len(checked), split
    picture.revision, picture.labelled_by = picture.revision + 1, name_of(person)
    picture.save()
    return picture


def labelled_as_of(pictures: QuerySet[Picture], moment: datetime) -> list[Picture]:
    """Those that had a label then, with it. People go on labelling during a long run, which must not see it."""
    found = {picture.pk: picture for picture in pictures.filter(added_at__lte=moment)}
    for later in Correction.objects.filter(picture__in=pictures, picture__added_at__lte=moment, at__gt=moment):
        found[later.picture_id].boxes, found[later.picture_id].split = later.boxes, later.split  # the earliest is last
    return [picture for picture in found.values() if picture.boxes is not None]


def _checked(boxes: Sequence[Box]) -> list[Box]:
    if len(boxes) > MOST_BOXES:
        raise Refusal(f"A picture may have at most {MOST_BOXES:,} boxes.")
    inside = [box for given in boxes if (box := from_centre(*given))]
    if len(inside) < len(boxes):
        raise Refusal("Each box needs a width and a height within the picture.")
    return inside
