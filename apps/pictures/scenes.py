"""Pictures of one scene, which must share a split, or the test would be of what training had seen."""

import re
from collections.abc import Sequence

import numpy as np

from apps.pictures.models import Picture, Split

MOST_BITS_APART = 4  # of the 64 in a picture's look
ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.\w+\.\w+")  # it names an original's augmented copies alike


def scenes_and_splits(pictures: Sequence[Picture]) -> list[tuple[str, str]]:
    """A picture with no split takes that of its scene, if any has one. A split that was given is never changed."""
    scenes = _scenes(pictures)
    pairs = list(zip(pictures, scenes, strict=True))
    # Training comes last and wins: a picture that it has seen the like of must not be scored.
    given = {scene: split for split in Split.values[::-1] for picture, scene in pairs if picture.split == split}
    first = {scene: picture.sha256[:16] for picture, scene in reversed(pairs)}
    splits = [picture.split or given.get(scene, "") for picture, scene in pairs]
    return [(first[scene] + split, split) for scene, split in zip(scenes, splits, strict=True)]


def _scenes(pictures: Sequence[Picture]) -> list[int]:
    originals: dict[str | int, int] = {}
    copies = (ROBOFLOW_COPY.fullmatch(picture.name) for picture in pictures)
    scenes = np.array([originals.setdefault(copy[1] if copy else at, at) for at, copy in enumerate(copies)], int)
    looks = np.array([picture.look for picture in pictures], np.int64).view(np.uint64)
    # A split that did not come with the pictures may be taken from those for training.
    is_whole = {Split.VAL, Split.TEST} <= {picture.split for picture in pictures}
    to_divide = ("",) if is_whole else ("", Split.TRAIN)
    for at in (at for at, picture in enumerate(pictures) if picture.split in to_divide):
        alike = np.unique(scenes[np.bitwise_count(looks ^ looks[at]) <= MOST_BITS_APART])
        if len(alike) > 1:
            scenes[np.isin(scenes, alike)] = alike[0]
    return scenes.tolist()
