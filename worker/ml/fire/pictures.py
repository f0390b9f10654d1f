"""Labelled pictures, and their split by scene."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from minesafety.refusal import Refusal

HELD_BACK_SHARE = 0.15  # of the scenes, for validation and again for the test


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    pixels: Callable[[], np.ndarray]  # height x width x 3 bytes, RGB, read when needed
    boxes: np.ndarray  # (flames, 4): centre and size, 0 to 1
    group: str = ""  # its scene, which never crosses a split
    split: str = ""  # "train", "val", "test", or blank to have one chosen

    @property
    def scene(self) -> str:
        return self.group or self.name


@dataclass(frozen=True)
class Splits:
    training: list[Picture]
    validation: list[Picture]
    test: list[Picture]


def split_by_scene(pictures: Sequence[Picture]) -> Splits:
    """Keep the splits that came with the pictures, and make those that did not from whole scenes.

    A scene's place in the queue depends on its name alone, so pictures added later move few others across a split.
    """
    stated = {picture.scene: picture.split for picture in pictures if picture.split}
    parts: dict[str, list[Picture]] = {"train": [], "val": [], "test": [], "": []}
    for picture in pictures:
        parts[picture.split or stated.get(picture.scene, "")].append(picture)
    loose = parts[""]
    for split in ("test", "val"):
        source = loose if len(loose) > len(parts["train"]) else parts["train"]
        if not parts[split] or source is loose:
            held = _held_back(source)
            parts[split] += [picture for picture in source if picture.scene in held]
            source[:] = [picture for picture in source if picture.scene not in held]
    splits = Splits(parts["train"] + loose, parts["val"], parts["test"])
    for name, part in vars(splits).items():
        if not any(len(picture.boxes) for picture in part):
            raise Refusal(
                f"No picture with a flame is left for {name}. Training needs flames boxed in at least three "
                "different scenes, since pictures of one scene cannot test one another."
            )
    return splits


def _held_back(pictures: list[Picture]) -> set[str]:
    """Some of the scenes with a flame, and some of those without; never the last of either."""
    burning = {picture.scene for picture in pictures if len(picture.boxes)}
    held = set[str]()
    for scenes in (burning, {picture.scene for picture in pictures} - burning):
        queue = sorted(scenes, key=lambda scene: sha256(scene.encode()).digest())
        held.update(queue[: min(len(queue) - 1, max(1, round(HELD_BACK_SHARE * len(queue))))])
    return held
