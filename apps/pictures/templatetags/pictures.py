from collections.abc import Sequence
from typing import Any

from django import template

from apps.pictures import results
from apps.pictures.detectors import detector_version
from apps.pictures.layouts.boxes import corners
from apps.pictures.models import Picture

register = template.Library()
register.simple_tag(results.mistakes)
register.simple_tag(detector_version, name="detector_in_use")


@register.inclusion_tag("pictures/thumbnail.html")
def thumbnail(picture: Picture, found: Sequence[Sequence[float]] = ()) -> dict[str, Any]:
    """With its label's boxes, and those that a detector `found`."""
    kinds = [*(("labelled", box) for box in picture.boxes or []), *(("found", list(box[1:])) for box in found)]
    edges = [(kind, corners(box, picture.width, picture.height)) for kind, box in kinds]
    return {
        "picture": picture,
        "paths": [(kind, "M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}Z".format(*at, at[0])) for kind, at in edges],
    }
