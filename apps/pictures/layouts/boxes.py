"""Boxes as rows of centre and size, from 0 to 1."""

import math
from collections.abc import Iterable, Sequence

from minesafety.refusal import Refusal

Box = list[float]
MOST_BOXES = 1000
OVERHANG = 0.1  # tools let a box stray over the edge; further out, the numbers mean something else
SMALLEST = 1e-5


def from_corners(xs: Sequence[float], ys: Sequence[float]) -> Box | None:
    """The box round these points, cut off at the picture's edges. None if it has no area."""
    if not all(math.isfinite(value) and -OVERHANG <= value <= 1 + OVERHANG for value in (*xs, *ys)):
        raise Refusal("A box lies outside the picture")
    left, right, top, bottom = (min(max(edge, 0.0), 1.0) for edge in (min(xs), max(xs), min(ys), max(ys)))
    if min(right - left, bottom - top) < SMALLEST:
        return None
    return [round(value, 6) for value in ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)]


def from_centre(x: float, y: float, width: float, height: float) -> Box | None:
    if not all(0 <= value <= 1 + OVERHANG for value in (x, y, width, height)):
        raise Refusal("A box's centre and size must be shares of the picture, from 0 to 1")
    if width / 2 <= min(x, 1 - x) + 1e-6 and height / 2 <= min(y, 1 - y) + 1e-6 and min(width, height) >= SMALLEST:
        return [round(value, 6) for value in (x, y, width, height)]  # as it was given, with no drift from rounding
    xs, ys = [max(x - width / 2, 0), min(x + width / 2, 1)], [max(y - height / 2, 0), min(y + height / 2, 1)]
    return from_corners(xs, ys) if xs[0] < xs[1] and ys[0] < ys[1] else None


def corners(box: Box, width: int, height: int) -> tuple[float, float, float, float]:
    """Left, top, right and bottom, in pixels."""
    x, y, across, down = box
    return (x - across / 2) * width, (y - down / 2) * height, (x + across / 2) * width, (y + down / 2) * height


def turned_upright(box: Box, orientation: int) -> Box:
    """A box that was drawn on the pixels as they are stored, for the EXIF orientations that swap the sides."""
    x, y, width, height = box
    x, y = {5: (y, x), 6: (1 - y, x), 7: (1 - y, 1 - x), 8: (y, 1 - x)}[orientation]
    return [round(x, 6), round(y, 6), height, width]


def are_alike(some: Iterable[Box], others: Iterable[Box]) -> bool:
    """But for order, and for the rounding to pixels that Pascal VOC makes."""
    unmatched = list(others)
    for box in some:
        match = next((other for other in unmatched if math.dist(box, other) < 0.01), None)
        if match is None:
            return False
        unmatched.remove(match)
    return not unmatched
