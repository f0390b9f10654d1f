"""A curve's readings as stored: times in seconds and values, with a thumbnail."""

import zlib
from hashlib import sha256

import numpy as np

from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import Readings
from minesafety.formats import check_format

FORMAT = 1
METHANE_HEIGHT = 0.5  # %: or a stuck sensor's last digit would be drawn as a storm
Points = tuple[np.ndarray, np.ndarray]


def packed(times: np.ndarray, values: np.ndarray, least_height: float = 0) -> dict[str, object]:
    """The fields of an episode that hold these points."""
    raw = np.stack([times, values]).astype("<f8").tobytes()
    return {
        "format": FORMAT,
        "blob": zlib.compress(raw, 1),
        "digest": sha256(raw).hexdigest(),
        "sketch": sketch(times, values, least_height),
    }


def unpacked(blob: bytes | memoryview, layout: int) -> Points:
    check_format(layout, FORMAT, "A stored curve")
    times, values = np.frombuffer(zlib.decompress(blob), "<f8").reshape(2, -1)
    return times, values


def highest_at_each_time(times: np.ndarray, values: np.ndarray) -> Points:
    """In order. Where two readings disagree about one moment, the more hazardous stands."""
    if (np.diff(times) > 0).all():
        return times, values
    order = np.lexsort((-values, times))
    distinct, first = np.unique(times[order], return_index=True)
    return distinct, values[order][first]


def thinned(times: np.ndarray, values: np.ndarray, buckets: int) -> Points:
    """The lowest and highest reading of each bucket, so that every peak survives."""
    ticks = 2**30
    places = ((times - times[0]) / (times[-1] - times[0] or 1) * ticks).astype(np.int64)
    kept = outline(Readings.of(places, values), bucket_width(ticks, buckets))
    return times[np.searchsorted(places, kept.times)], kept.values


def sketch(times: np.ndarray, values: np.ndarray, least_height: float = 0) -> str:
    """The points of an SVG polyline, in a box of 100 by 40 that spans at least `least_height`."""
    times, values = thinned(times, values, 64)
    low = min(values.min(), 0) if values.min() < values.max() / 2 or not np.ptp(values) else values.min()
    across = 100 * (times - times[0]) / (times[-1] - times[0] or 1)
    down = 38 - 36 * (values - low) / (max(values.max() - low, least_height) or 1)
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across.tolist(), down.tolist(), strict=True))
