"""Flames found by their flicker. The detector sees single pictures, and misses some that burn behind an opening."""

import math
from collections import deque

import numpy as np

LONGEST_SIDE, SCENE_STEP, CELL = 448, 8, 12  # pixels, of a frame as it is kept
SWINGS_WITHIN = 1000  # ms, in which a flame rises and falls several times
FEWEST_FRAMES, MOST_FRAMES = 8, 32  # that are kept of that time
BRIGHT, WARM = 220, 80  # of 255: red, and red less blue
SWING = 40  # from a pixel's darkest to its brightest: more than a camera's noise
TRAVEL = 2.5  # swings: a thing that passes makes two, there and back
FEWEST_PIXELS, MOST_PIXELS = 12, 4000
MOVING = 0.1  # the share of the scene that may change
IN_STEP = 0.85  # the swing of the pixels' mean over their mean swing, which is 1 for a flashing lamp
REPEATS = 0.5  # how near the pixels come to an earlier state after having left it, as a turning beacon's do


class Flicker:
    """Follows one camera."""

    def __init__(self) -> None:
        # Green, because a flame's red stays at the top of the camera's range.
        self.frames: deque[tuple[int, np.ndarray]] = deque()

    def added_to(self, boxes: np.ndarray, time: int, pixels: np.ndarray, score: float) -> np.ndarray:
        """The detector's boxes for this frame, best first, and one with `score` round a patch that flickers."""
        step = math.ceil(max(pixels.shape[:2]) / LONGEST_SIDE)
        red, green, blue = pixels[::step, ::step].transpose(2, 0, 1)
        while self.frames and (time - self.frames[0][0] > SWINGS_WITHIN or self.frames[0][1].shape != green.shape):
            self.frames.popleft()
        if not self.frames or time - self.frames[-1][0] >= SWINGS_WITHIN // MOST_FRAMES:
            self.frames.append((time, green.copy()))
        if len(self.frames) < FEWEST_FRAMES or not self._is_still():
            return boxes
        rows, columns = np.nonzero((red >= BRIGHT) & (red >= green) & (red - WARM >= blue))
        places = self._flickering(np.c_[columns, rows][:: len(rows) // MOST_PIXELS + 1])
        if not len(places):
            return boxes
        low, high = places.min(0) / green.shape[::-1], (places.max(0) + 1) / green.shape[::-1]
        return np.insert(boxes, np.sum(boxes[:, 0] > score), [score, *(low + high) / 2, *(high - low)], axis=0)

    def _is_still(self) -> bool:
        scene = np.stack([green[::SCENE_STEP, ::SCENE_STEP] for _, green in self.frames])
        return bool((np.ptp(scene, axis=0) >= SWING).mean() <= MOVING)

    def _flickering(self, places: np.ndarray) -> np.ndarray:
        """Of these flame-coloured pixels, the largest patch that rises and falls as a flame does, or none."""
        greens = np.stack([green[places[:, 1], places[:, 0]] for _, green in self.frames]).astype(np.int16)
        swing = np.ptp(greens, axis=0)
        chosen = (swing >= SWING) & (np.abs(np.diff(greens, axis=0)).sum(0) >= TRAVEL * swing)
        if chosen.sum() >= FEWEST_PIXELS:
            cells, counts = np.unique(places[chosen] // CELL, axis=0, return_counts=True)
            chosen &= (np.abs(places // CELL - cells[counts.argmax()]) <= 1).all(1)
        return places[chosen & (chosen.sum() >= FEWEST_PIXELS and _is_irregular(greens[:, chosen]))]


def _is_irregular(greens: np.ndarray) -> bool:
    """`greens` are shaped (frames, pixels)."""
    apart = np.array([np.abs(greens[lag:] - greens[:-lag]).mean() for lag in range(1, len(greens) * 3 // 4)])
    is_in_step = np.ptp(greens.mean(1)) > IN_STEP * np.ptp(greens, axis=0).mean()
    return not is_in_step and bool((apart >= REPEATS * np.maximum.accumulate(apart)).all())
