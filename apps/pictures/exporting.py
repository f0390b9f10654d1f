"""A set as a zip that ultralytics or LabelImg opens, and that imports again as it was."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO
from xml.etree import ElementTree

from django.http import FileResponse
from django.utils.text import slugify

from apps.datasets.models import Dataset
from apps.pictures import files
from apps.pictures.layouts.boxes import corners
from apps.pictures.layouts.folders import stem_of
from apps.pictures.models import Picture
from minesafety.refusal import Refusal

FORMATS = ("yolo", "voc")
CLASS = "fire"
UNSPLIT = "unsplit"


def write_zip(dataset: Dataset, target: IO[bytes], kind: str = "yolo", with_pictures: bool = True) -> None:
    if kind not in FORMATS:
        raise Refusal(f"The format is one of: {', '.join(FORMATS)}.")
    folders = set()
    with zipfile.ZipFile(target, "w") as archive:  # stored: pictures are compressed already
        for picture, name in _named(dataset):
            folder = picture.split or UNSPLIT
            # Other tools take a picture with no label file for one with no flame, so these are set apart.
            place = "unlabelled" if picture.boxes is None else "images"
            if with_pictures:
                archive.writestr(f"{place}/{folder}/{name}", files.read(str(picture.file.name)))
            if picture.boxes is not None:
                folders.add(folder)
                if kind == "yolo":
                    archive.writestr(f"labels/{folder}/{name.stem}.txt", _yolo(picture))
                else:
                    archive.writestr(f"annotations/{folder}/{name.stem}.xml", _voc(picture, str(name)))
        if kind == "yolo":
            archive.writestr("data.yaml", _settings(folders))


def download(dataset: Dataset, kind: str, with_pictures: bool) -> FileResponse:
    packed = TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_zip(dataset, packed, kind, with_pictures)
    packed.seek(0)
    name = dataset.site.file_name(f"{slugify(dataset.name, allow_unicode=True)}-{kind}.zip")
    return FileResponse(packed, as_attachment=True, filename=name)


def _named(dataset: Dataset) -> Iterator[tuple[Picture, PurePosixPath]]:
    """Each with a name that any system can unpack, and whose stem no other has."""
    stems = set()
    for picture in dataset.pictures.iterator():
        name = PurePosixPath(re.sub(r'^[.~]|[<>:"/\\|?*\x00-\x1f]', "_", picture.name))
        while stem_of(name) in stems:
            name = name.with_stem(f"{name.stem}-{picture.pk}")
        stems.add(stem_of(name))
        yield picture, name


def _yolo(picture: Picture) -> str:
    return "".join(f"0 {' '.join(f'{value:.6f}' for value in box)}\n" for box in picture.boxes or [])


def _settings(folders: set[str]) -> str:
    uses = {"train": folders & {"train", UNSPLIT}, "val": folders & {"val"}, "test": folders & {"test"}}
    lines = (f"{use}: [{', '.join(f'images/{name}' for name in sorted(some))}]\n" for use, some in uses.items() if some)
    return "".join(lines) + f"names:\n  0: {CLASS}\n"


def _voc(picture: Picture, name: str) -> bytes:
    root = _element(None, "annotation", filename=name)
    _element(root, "size", width=picture.width, height=picture.height, depth=3)
    for box in picture.boxes or []:
        left, top, right, bottom = map(round, corners(box, picture.width, picture.height))
        thing = _element(root, "object", name=CLASS, pose="Unspecified", truncated=0, difficult=0)
        _element(thing, "bndbox", xmin=left, ymin=top, xmax=max(right, left + 1), ymax=max(bottom, top + 1))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8")


def _element(parent: ElementTree.Element | None, tag: str, **texts: object) -> ElementTree.Element:
    element = ElementTree.Element(tag) if parent is None else ElementTree.SubElement(parent, tag)
    for name, text in texts.items():
        ElementTree.SubElement(element, name).text = str(text)
    return element
