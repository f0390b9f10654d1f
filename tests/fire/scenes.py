"""Pictures, videos and a detector that are simple enough for a test to know the right answer."""

import base64
from functools import cache

import numpy as np

from apps.fire import events
from apps.fire.cameras import save_camera
from apps.fire.models import Camera, Origin, Zone
from apps.fire.zones import save_zone
from apps.sensors.readings import now_ms
from minesafety.fusion.scoring import Spell
from minesafety.images import to_jpeg

BOX = [0.9, 0.5, 0.5, 0.25, 0.25]


def scene(is_burning, shade=20):
    pixels = np.full((64, 96, 3), shade, np.uint8)
    if is_burning:
        pixels[24:40, 36:60] = (255, 90, 0)
    return pixels


def write_video(path, burning, rate=20):
    """One frame for each of `burning`."""
    import av

    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", rate=rate, width=96, height=64, bit_rate=400_000)
        for is_burning in burning:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(scene(is_burning), format="rgb24")))
        video.mux(stream.encode())
    return path


class RedDetector:
    """Stands in for the network, whose accuracy these tests must not depend on."""

    threshold = 0.4

    def detect(self, picture, min_score):
        return np.array([BOX] * int(picture[..., 0].max() > 200), np.float32).reshape(-1, 5)


@cache
def _picture(shade):
    return base64.b64encode(to_jpeg(scene(True, shade))).decode()


def sighting(key, camera="Drive", shade=20, **changes):
    now = now_ms()
    signs = {"start": now, "last": now, "score": 0.9, "strengths": {"video": 0.9}}
    return {"format": 1, "key": key, "camera": camera, "picture": _picture(shade), "boxes": [BOX]} | signs | changes


def furnish_fire(site, name):
    zone = save_zone(Zone(site=site), None, name)
    camera, now = save_camera(Camera(site=site), None, name=name, zone=zone), now_ms()
    seen = events.Seen("first", camera, now, None, to_jpeg(scene(True)), [BOX])
    events.record(site, zone, Spell(now, now, 0.9, {"video": 0.9}), Origin.LIVE, [], seen)
    site.clips.create(name=name, is_video=False, uploaded_time=now, frames=1)
