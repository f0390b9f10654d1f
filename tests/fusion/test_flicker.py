import numpy as np
import pytest

from benchmarks import fire_videos
from minesafety.fusion.flames import Flames
from minesafety.fusion.rule import DEFAULT, PAPER, Rule
from worker.ml.fire.detector import Detector, shipped_model

Y, X = np.mgrid[-12:12, -12:12]


class Blind:
    threshold = 0.4

    def detect(self, picture, min_score):
        return np.empty((0, 5), np.float32)


def flame(time):
    return np.random.default_rng(time).random((6, 6)).repeat(4, 0).repeat(4, 1)


def flashing(hertz):
    return lambda time: np.full(X.shape, time * hertz / 1000 % 1 < 0.5)


def turning(hertz):
    return lambda time: np.cos(np.arctan2(Y, X) - 2 * np.pi * hertz * time / 1000).clip(0)


def passing(time):
    return np.abs(X + 20 - time / 40) < 5


def seconds_to_event(glow, threshold=0.4, rule=DEFAULT, colour=(255, 200, 60), shake=0):
    flames, random, frames = Flames(threshold, Rule(rule)), np.random.default_rng(0), []
    for time in range(0, 3000, 40):
        scene = random.uniform(20, 30 + shake, (90, 160, 3))
        scene[33:57, 108:132] = np.array(colour) * (1 - [0, 0.7, 0.7] * (1.0 - glow(time)[..., None]))
        frames.append((time, flames.boxes_in(time, scene.astype(np.uint8), Blind())))
    assert all(np.allclose(box[1:], [0.75, 0.5, 0.15, 0.27], atol=0.15) for _, boxes in frames for box in boxes)
    return fire_videos.seconds_to_event(frames, threshold, rule)


def test_a_flame_that_the_detector_misses_is_found_by_its_flicker():
    assert seconds_to_event(flame) < 2


@pytest.mark.parametrize(
    "glow", [passing, *(light(hertz) for light in (flashing, turning) for hertz in (1, 1.5, 2, 4))]
)
def test_lamps_and_beacons_do_not_flicker(glow):
    assert seconds_to_event(glow) is None


@pytest.mark.parametrize("change", [{"threshold": 0.45}, {"rule": PAPER}, {"colour": (120, 200, 255)}, {"shake": 90}])
def test_flicker_needs_a_flames_colour_a_still_scene_and_the_usual_threshold(change):
    assert seconds_to_event(flame, **change) is None


@pytest.mark.parametrize(("name", "seconds"), [("fire_dollhouse_furg", 2), ("nofire_mine_drive", 7)])
def test_the_burning_house_raises_an_event_and_the_headlights_none(shared, name, seconds):
    detector = Detector(shipped_model())
    frames, _ = fire_videos.decoded(shared / f"data/fire-video/{name}.mp4", seconds)
    boxes = fire_videos.boxes_in(frames, detector, DEFAULT)
    assert (fire_videos.seconds_to_event(boxes, detector.threshold, DEFAULT) is not None) == name.startswith("fire")
