"""One picture's label file: YOLO text, or Pascal VOC as LabelImg writes it."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

from apps.pictures.layouts import boxes
from apps.pictures.layouts.boxes import Box
from minesafety.images import Header
from minesafety.markup import parse_xml
from minesafety.refusal import Refusal


@dataclass(frozen=True)
class Mark:
    name: str  # its class's; the number, where no list names the classes
    number: str  # blank in Pascal VOC
    box: Box | None  # None: it has no area


@dataclass(frozen=True)
class Label:
    marks: list[Mark]
    size: tuple[float, float] | None = None  # of the picture that was labelled, where the file says
    in_pixels: tuple[tuple[float, ...], ...] = ()  # each mark's edges, where the file leaves the size at 0

    def flames(self, names: set[str], picture: Header) -> list[Box]:
        """The boxes of these classes, on the upright picture."""
        found = [mark.box for mark in self.marks]
        if self.in_pixels:
            found = [_from_edges(edges, picture.width, picture.height) for edges in self.in_pixels]
        chosen = [box for mark, box in zip(self.marks, found, strict=True) if mark.name in names]
        drawn = [box for box in chosen if box]
        if chosen and not drawn:  # or a picture of a fire would be learnt as one with none
            raise Refusal("Its flames' boxes have no area")
        if self.size != (picture.height, picture.width) or picture.width == picture.height:
            return drawn
        if picture.orientation < 5 and drawn:
            raise Refusal("It gives the picture's width and height the other way round, so one of them has been turned")
        return [boxes.turned_upright(box, picture.orientation) for box in drawn]


def read_yolo(data: bytes, classes: list[str]) -> Label:
    """A line is a class's number and then a box, a box and its score, or a polygon's points."""
    marks: list[Mark] = []
    for row, line in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        if line.strip(" \t,;") and not line.startswith("#"):
            try:
                marks.append(_yolo_mark(line, classes))
            except Refusal as refusal:
                raise Refusal(f"Line {row}: {refusal}") from None
            _check_count(len(marks))
    return Label(marks)


def read_voc(data: bytes) -> Label:
    try:
        root = parse_xml(data.strip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Refusal(f"It is not XML in UTF-8 ({error})") from None
    if root.tag != "annotation":
        raise Refusal("It is not Pascal VOC, which begins with <annotation>")
    objects = root.findall("object")
    _check_count(len(objects))
    names = [(each.findtext("name") or "").strip()[:100] or "unnamed" for each in objects]
    edges = tuple(map(_voc_edges, objects))
    width, height = (_number(root.findtext(f"size/{side}") or "0") for side in ("width", "height"))
    if not (width > 0 and height > 0):  # LabelImg writes 0 for a picture that Qt cannot read
        return Label([Mark(name, "", None) for name in names], None, edges)
    found = (_from_edges(each, width, height) for each in edges)
    return Label([Mark(name, "", box) for name, box in zip(names, found, strict=True)], (width, height))


def _yolo_mark(line: str, classes: list[str]) -> Mark:
    cells = [cell.strip(",") for cell in re.split(r"[\s;]+", line.strip(" \t,;"))]
    first, *values = map(_number, cells if len(cells) > 1 else cells[0].split(","))
    if not (first.is_integer() and 0 <= first < (len(classes) or 10_000)):
        raise Refusal(f"There is no class {first:g}" + f" among the {len(classes)} that are listed" * bool(classes))
    if len(values) in (4, 5):
        box = boxes.from_centre(*values[:4])
    elif len(values) >= 6 and len(values) % 2 == 0:
        box = boxes.from_corners(values[::2], values[1::2])
    else:
        raise Refusal("It needs a class and then x, y, width and height, or a polygon's points")
    number = int(first)
    return Mark(classes[number] if classes else str(number), str(number), box)


def _voc_edges(thing: ElementTree.Element) -> tuple[float, ...]:
    """Left, top, right and bottom."""
    if thing.find("bndbox") is None:
        raise Refusal("An <object> has no <bndbox>")
    return tuple(_number(thing.findtext(f"bndbox/{edge}") or "") for edge in ("xmin", "ymin", "xmax", "ymax"))


def _from_edges(edges: tuple[float, ...], width: float, height: float) -> Box | None:
    return boxes.from_corners([x / width for x in edges[::2]], [y / height for y in edges[1::2]])


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise Refusal(f"{text[:30]!r} is not a number") from None


def _check_count(count: int) -> None:
    if count > boxes.MOST_BOXES:
        raise Refusal(f"It has more than the limit of {boxes.MOST_BOXES:,} boxes")
