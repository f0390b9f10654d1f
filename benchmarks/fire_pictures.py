"""The public flame pictures, read from `fire-images/` in the data folder."""

import csv
from functools import partial
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image

from worker.ml.fire.pictures import Picture


def manifest(data: Path, split: str) -> list[dict[str, str]]:
    with (data / "fire-images" / "manifest.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["split"] == split]


def public_pictures(data: Path, split: str) -> list[Picture]:
    pictures = []
    with ZipFile(data / "fire-images" / "flames-yolo.zip") as archive:
        for row in manifest(data, split):
            name = row["file"]
            labels = np.array(archive.read(f"labels/{split}/{Path(name).stem}.txt").split(), float).reshape(-1, 5)
            pixels = partial(_decode, archive.read(f"images/{split}/{name}"))
            pictures.append(Picture(name, pixels, labels[:, 1:], row["group"], split))
    return pictures


def _decode(jpeg: bytes) -> np.ndarray:
    return np.array(Image.open(BytesIO(jpeg)).convert("RGB"))
