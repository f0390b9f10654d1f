"""Training batches: mosaics and single views, scaled, cropped, mirrored and recoloured at random."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from worker.ml.fire.detector import PADDING
from worker.ml.fire.pictures import Picture
from worker.ml.fire.underground import underground

KEPT_DECODED = 3000  # pictures: up to 2 GB at the usual size
MOSAIC_SCALES, SINGLE_SCALES = (0.45, 1.1), (0.6, 1.35)  # of the size at which pictures are searched
LUMA = np.array([0.299, 0.587, 0.114])


class Batches:
    def __init__(self, pictures: Sequence[Picture], size: int, seed: int, is_underground: bool = False) -> None:
        self.is_underground = is_underground
        self.pictures, self.size, self.random = pictures, size, np.random.default_rng(seed)
        self.decoded = lru_cache(KEPT_DECODED)(self._decode)
        # A hundred frames of one scene teach about as much as ten different pictures.
        scenes = Counter(picture.scene for picture in pictures)
        weights = np.cumsum([scenes[picture.scene] ** -0.5 for picture in pictures])
        self.chances = weights / weights[-1]

    def draw(self, count: int, side: int, mosaic_share: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Square views, the view that each flame is in, and the flames' centres and sizes in pixels."""
        views = [self._view(side, self.random.random() < mosaic_share) for _ in range(count)]
        owners = np.repeat(np.arange(count), [len(corners) for _, corners in views])
        low, high = np.split(np.concatenate([corners for _, corners in views]).astype(np.float32), 2, axis=1)
        return np.stack([pixels for pixels, _ in views]), owners, np.hstack([(low + high) / 2, high - low])

    def _decode(self, index: int) -> Image.Image:
        image = Image.fromarray(self.pictures[index].pixels())
        largest = round(self.size * SINGLE_SCALES[1])
        image.thumbnail((largest, largest))
        return image

    def _view(self, side: int, is_mosaic: bool) -> tuple[np.ndarray, np.ndarray]:
        tiles = [(0, 0, side, side)]
        if is_mosaic:
            x, y = (self.random.uniform(0.3, 0.7, 2) * side).astype(int)
            tiles = [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)]
        canvas = Image.new("RGB", (side, side), (PADDING,) * 3)
        scales = MOSAIC_SCALES if is_mosaic else SINGLE_SCALES
        corners = np.concatenate([self._paste(canvas, np.array(tile), scales) for tile in tiles])
        view = np.asarray(canvas)
        return underground(view, corners, self.random) if self.is_underground else view, corners

    def _paste(self, canvas: Image.Image, tile: np.ndarray, scales: tuple[float, float]) -> np.ndarray:
        """Put part of a random picture in `tile`, and return the corners of the flames that show."""
        random = self.random
        index = int(self.chances.searchsorted(random.random()))
        image, boxes = self.decoded(index), self.pictures[index].boxes.reshape(-1, 4)
        stretch = np.exp(random.uniform(*np.log(scales)) + random.uniform(-0.15, 0.15) * np.array([1, -1]))
        whole = np.maximum(1, np.array(image.size) * stretch * self.size / max(image.size)).astype(int)
        shown = np.minimum(whole, tile[2:] - tile[:2])
        start = random.random(2) * (whole - shown)
        if len(boxes) and random.random() < 0.7:
            flame = boxes[random.integers(len(boxes)), :2] * whole
            start = (flame - random.uniform(0.15, 0.85, 2) * shown).clip(0, whole - shown)
        source = np.minimum(np.r_[start, start + shown] / np.tile(whole, 2), 1) * np.tile(image.size, 2)
        part = image.resize(tuple(shown), Image.Resampling.BILINEAR, tuple(source)).convert("RGB", self._colours())

        full = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]) * np.tile(whole, 2)
        corners = (full - np.tile(start, 2)).clip(0, np.tile(shown, 2))
        sizes = corners[:, 2:] - corners[:, :2]
        corners = corners[(sizes.min(1) >= 2) & (sizes.prod(1) >= 0.2 * (boxes[:, 2:] * whole).prod(1))]
        if random.random() < 0.5:
            part = part.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
            corners[:, [0, 2]] = shown[0] - corners[:, [2, 0]]
        place = tile[:2] + random.integers(tile[2:] - tile[:2] - shown + 1)
        canvas.paste(part, tuple(place))
        return corners + np.tile(place, 2)

    def _colours(self) -> tuple[float, ...]:
        """A matrix that changes saturation, brightness and, a little, white balance: a flame's hue is evidence."""
        saturation = self.random.uniform(0.55, 1.4)
        gains = self.random.uniform(0.7, 1.3) * self.random.uniform(0.94, 1.06, (3, 1))
        mixing = gains * (saturation * np.eye(3) + (1 - saturation) * LUMA)
        return tuple(np.c_[mixing, np.full(3, self.random.uniform(-15, 15))].ravel())
