"""What a camera says for a fire. A lamp or a glint fools the detector for a frame; a flame stays where it is."""

import math
from collections import deque
from typing import Protocol

import numpy as np

from minesafety.fusion.evidence import FAINTEST, Evidence, membership
from minesafety.fusion.flicker import Flicker
from minesafety.fusion.rule import PAPER, Rule

REMEMBERED, SHORTEST = 1000, 600  # ms of frames whose boxes are kept, and that a flame must have lasted
FEWEST_FRAMES, MOST_BOXES = 3, 20
SEEN_IN = 2 / 3  # of those frames
LOWEST_SCORE = 0.5  # of the detector's threshold: boxes from here up count for something
WIDTH = (1 - LOWEST_SCORE) / math.sqrt(math.log(2))  # so that the membership is a half at the threshold


class Detector(Protocol):
    threshold: float

    def detect(self, picture: np.ndarray, min_score: float) -> np.ndarray: ...


class Flames:
    """Follows one camera's boxes, which are rows of score, x, y, width and height."""

    def __init__(self, threshold: float, rule: Rule) -> None:
        self.threshold, self.rule, self.flicker = threshold, rule, Flicker()
        self.frames: deque[tuple[int, np.ndarray]] = deque()

    def boxes_in(self, time: int, pixels: np.ndarray, detector: Detector) -> np.ndarray:
        """Flicker scores just over the detector's own threshold, so a camera given a higher one discounts it."""
        boxes = detector.detect(pixels, LOWEST_SCORE * self.threshold)
        if self.rule.name != PAPER:
            boxes = self.flicker.added_to(boxes, time, pixels, min(1, detector.threshold + 1e-4))
        return boxes[:MOST_BOXES]

    def in_frame(self, time: int, boxes: np.ndarray) -> Evidence:
        if self.rule.name == PAPER:
            return self.in_picture(boxes)
        self.frames.append((time, boxes))
        while len(self.frames) > FEWEST_FRAMES and time - self.frames[0][0] > REMEMBERED:
            self.frames.popleft()
        if len(self.frames) < FEWEST_FRAMES or time - self.frames[0][0] < SHORTEST or not len(boxes):
            return self._evidence(0)
        in_place = np.sort([_best_touching(boxes, earlier) for _, earlier in self.frames], axis=0)
        return self._evidence(float(in_place[-math.ceil(SEEN_IN * len(self.frames))].max()))

    def in_picture(self, boxes: np.ndarray) -> Evidence:
        return self._evidence(float(boxes[:, 0].max(initial=0)))

    def _evidence(self, score: float) -> Evidence:
        over = np.array([score >= self.threshold])
        strength = 1.0 * over
        if self.rule.name != PAPER:
            strength = membership(np.array([score / self.threshold]), LOWEST_SCORE, WIDTH).round(6)
            strength[strength < FAINTEST] = 0
        return Evidence(strength, strength, over, np.array([True]))


def _best_touching(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each box, the highest score among the others that overlap it."""
    apart = np.abs(boxes[:, None, 1:3] - others[None, :, 1:3])
    touching = (apart < (boxes[:, None, 3:5] + others[None, :, 3:5]) / 2).all(axis=2)
    return (touching * others[:, 0]).max(axis=1, initial=0)
