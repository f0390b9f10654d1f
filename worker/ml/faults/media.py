"""A recording or a photo as one vector: descriptors that every model reads, then what LODS's branch reads."""

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.fft import dct, rfft
from scipy.signal import resample_poly

from minesafety.refusal import Refusal

FORMAT = 1

RATE, LONGEST_SECONDS = 16_000, 30
FRAMES, BANDS = 12, 40
SIDE, THUMBNAIL = 128, 40
RAW_SHAPES = {"sound": (FRAMES, BANDS), "pictures": (3, THUMBNAIL, THUMBNAIL)}
LEVELS = (0.02, 0.25, 0.5, 0.75, 0.98)


def descriptors(modality: str, encoded: np.ndarray) -> np.ndarray:
    return encoded[..., : -np.prod(RAW_SHAPES[modality])]


def encode_sound(samples: np.ndarray, rate: int) -> np.ndarray:
    """Of the first 30 seconds of mono `samples`, up to 8 kHz."""
    if len(samples) < rate / 4 or not np.isfinite(samples).all():
        raise Refusal("A recording needs at least a quarter of a second of sound.")
    wave = np.asarray(samples[: LONGEST_SECONDS * rate], np.float32)
    wave = resample_poly(wave - wave.mean(), RATE, rate)
    bands = _log(_bands(_spectrogram(wave, 512), BANDS))
    fine = _log(_spectrogram(wave, 2048))
    # Tones stand above the smoothed spectrum, and a rotor's harmonics make a peak in the cepstrum.
    tones = fine - ndimage.uniform_filter1d(fine, 31, axis=1)
    cepstrum = np.abs(dct(tones, axis=1, norm="ortho"))
    # Bearings and broken blades knock: the rhythm of the loudness, low and high.
    envelope = _log(_bands(_spectrogram(wave, 64), 4)).T
    rhythm = np.abs(rfft(envelope - envelope.mean(1, keepdims=True), axis=1)) ** 2 / envelope.shape[1]
    frames = [part.mean(0) for part in np.array_split(bands, FRAMES)]
    parts = [
        _log(_spectrogram(wave, 256)).mean(0),
        _log(_bands(tones**2, 16).mean(0)),
        _log(_bands(cepstrum, 24).mean(0)),
        _log(_bands(rhythm, 8)),
        frames,
    ]
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)


def encode_picture(pixels: np.ndarray) -> np.ndarray:
    """Of height × width × 3 uint8. No descriptor depends on which way up it is."""
    image = Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    colour = np.asarray(image, np.float32) / 255
    grey = colour.mean(2)
    parts = [np.quantile(plane[::2, ::2], LEVELS) for plane in (grey, colour[..., 0] - grey, colour[..., 2] - grey)]
    for _ in range(4):
        parts += [_shapes(ndimage.gaussian_filter(grey, 0.8)), _patterns(grey)]
        grey = (grey[::2, ::2] + grey[1::2, ::2] + grey[::2, 1::2] + grey[1::2, 1::2]) / 4
    parts.append(np.asarray(image.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BOX)).transpose(2, 0, 1) / 255)
    return np.concatenate([part.ravel() for part in parts], dtype=np.float32)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(values + 1e-9)


def _spectrogram(wave: np.ndarray, length: int) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(wave, length)[:: length // 2]
    return np.abs(rfft(frames * np.hanning(length).astype(np.float32), axis=1)) ** 2


def _bands(values: np.ndarray, count: int) -> np.ndarray:
    """Means over `count` spans of the columns, each at least one wide, that widen as the ear's bands do."""
    edges = (np.linspace(0, 1, count + 1) ** 2 * (values.shape[1] - count)).astype(int) + np.arange(count + 1)
    return np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)


def _shapes(grey: np.ndarray) -> np.ndarray:
    """The strength of edges, of dark and bright lines (cracks) and of spots (holes), and how far edges align."""
    down, across = np.gradient(grey)
    (yy, xy), xx = np.gradient(down), np.gradient(across, axis=1)
    bend, skew = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    planes = np.stack([np.hypot(down, across), bend + skew, skew - bend, bend - skew, -bend - skew]).reshape(5, -1)
    strengths = np.log(np.maximum(np.quantile(planes, (0.9, 0.98, 1), axis=1), 0) + 1e-3)
    twice_the_angle = (across + 1j * down) ** 2
    local = ndimage.uniform_filter(twice_the_angle.real, 5) + 1j * ndimage.uniform_filter(twice_the_angle.imag, 5)
    aligned = np.array([abs(twice_the_angle.sum()), np.abs(local).sum()]) / (np.abs(twice_the_angle).sum() + 1e-9)
    return np.concatenate([strengths.ravel(), aligned, [np.log(np.median(planes[0]) + 1e-3)]])


def _patterns(grey: np.ndarray) -> np.ndarray:
    """Rotation-invariant uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""
    side = len(grey) - 2
    ring = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
    brighter = np.array([grey[y : y + side, x : x + side] > grey[1:-1, 1:-1] for y, x in ring])
    uniform = (brighter != np.roll(brighter, 1, axis=0)).sum(0) <= 2
    return np.sqrt(np.bincount(np.where(uniform, brighter.sum(0), 9).ravel(), minlength=10) / side**2)
