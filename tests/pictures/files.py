"""Pictures and labels, made up on the spot."""

import io
import zipfile

import numpy as np
from PIL import Image

from apps.datasets.datasets import get_or_create_dataset
from apps.pictures.importing import Delivery
from minesafety.archives import open_members

BOX = [0.5, 0.25, 0.2, 0.1]
LINE = "0 0.5 0.25 0.2 0.1\n"


def picture(seed, size=(200, 100), kind="JPEG", orientation=None, brighter=0):
    blocks = np.random.default_rng(seed).integers(0, 240, (8, 9, 3), np.uint8) + np.uint8(brighter)
    packed, exif = io.BytesIO(), Image.Exif()
    if orientation:
        exif[274] = orientation
    Image.fromarray(blocks).resize(size, Image.Resampling.NEAREST).save(packed, kind, exif=exif)
    return packed.getvalue()


def voc(*objects, size=(200, 100)):
    """Each object is a name, left, top, right and bottom."""
    edges = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    things = "".join(
        f"<object><name>{name}</name><bndbox>{edges.format(*box)}</bndbox></object>" for name, *box in objects
    )
    return f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{things}</annotation>"


def zipped(contents, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    packed.seek(0)
    packed.name = "set.zip"
    return packed


def add(site, contents, name="set", flames="", **options):
    dataset, _ = get_or_create_dataset(name, "fire", site)
    with open_members([("set.zip", zipped(contents) if isinstance(contents, dict) else contents)]) as members:
        return dataset, Delivery(members, flames).add_to(dataset, "tester", **options)


def labels(dataset):
    return {each.name: (each.boxes, each.split) for each in dataset.pictures.all()}
