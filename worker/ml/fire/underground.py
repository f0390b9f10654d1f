"""What a mine does to a picture, simulated: lamps, glare on the walls, dust, and a poor camera.

The public pictures with no fire hold few lights, so without this any bright patch in the dark looks like a flame.
"""

import numpy as np
from PIL import Image

LIGHTS = np.array(
    [[1, 1, 1], [1, 0.95, 0.6], [0.95, 1, 0.5], [1, 0.8, 0.35], [1, 0.62, 0.15], [0.8, 0.9, 1]], np.float32
)


def underground(view: np.ndarray, corners: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """`view` with some of these added. Lights keep clear of the flames, whose `corners` are given."""
    side, pixels = len(view), view.astype(np.float32)
    if random.random() < 0.25 and (beam := _light(side, (0.12, 0.45), corners, random)) is not None:
        darkness = random.uniform(0.7 if len(corners) else 0.15, 1)
        pixels = pixels * darkness + (0.7 * pixels + 0.3 * pixels.mean()) * beam * random.uniform(1, 7)
    for _ in range(random.integers(1, 4) * (random.random() < 0.3)):
        if (lamp := _light(side, (0.008, 0.14), corners, random)) is not None:
            pixels += lamp * random.uniform(200, 1200)
    pixels = pixels.clip(0, 255)
    if random.random() < 0.2:
        pixels += random.uniform(0.05, 0.35) * (random.uniform(80, 220) - pixels)  # dust or smoke
    image = Image.fromarray(pixels.astype(np.uint8))
    if random.random() < 0.25:
        coarse = round(side * random.uniform(0.4, 0.8))
        image = image.resize((coarse, coarse), Image.Resampling.BILINEAR).resize(image.size, Image.Resampling.BILINEAR)
    return np.asarray(image)


def _light(
    side: int, radii: tuple[float, float], corners: np.ndarray, random: np.random.Generator
) -> np.ndarray | None:
    """A coloured oval that fades from 1 at its centre, or None where it would fall on a flame."""
    centre = random.uniform(0, side, 2)
    radius = side * np.exp(random.uniform(*np.log(radii)) + random.uniform(-0.4, 0.4, 2))
    if ((centre > corners[:, :2] - 1.5 * radius) & (centre < corners[:, 2:] + 1.5 * radius)).all(1).any():
        return None
    x, y = (((np.arange(side) - centre[axis]) / radius[axis]).astype(np.float32) for axis in (0, 1))
    return (1 + x**2 + y[:, None] ** 2)[..., None] ** -2 * LIGHTS[random.integers(len(LIGHTS))]
