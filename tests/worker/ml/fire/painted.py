"""Simulated pictures: orange patches on dark noise."""

import numpy as np

from worker.ml.fire.pictures import Picture

ORANGE = (255, 150, 20)


def painted_pictures(count, seed=0):
    """Two in three have a patch."""
    random, pictures = np.random.default_rng(seed), []
    for number in range(count):
        pixels, boxes = random.integers(0, 40, (64, 96, 3), dtype=np.uint8), np.zeros((0, 4))
        if number % 3:
            x, y, width, height = (*random.integers(0, (70, 40)), *random.integers(12, 24, 2))
            pixels[y : y + height, x : x + width] = ORANGE
            boxes = np.array([[x + width / 2, y + height / 2, width, height]]) / (96, 64, 96, 64)
        pictures.append(Picture(f"{number}.png", lambda pixels=pixels: pixels, boxes))
    return pictures
