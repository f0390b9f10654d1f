"""Events in the two videos, and the time from a frame to its alarm: python -m benchmarks.fire_videos FOLDER"""

import argparse
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import av
import numpy as np

from minesafety.fusion.flames import Flames
from minesafety.fusion.rule import DEFAULT, PAPER, VIDEO, Rule
from minesafety.fusion.scoring import Watch
from minesafety.videos import open_video, pixels_of, timed_frames
from worker.edge.briefing import Briefing
from worker.edge.camera import Camera, Frame
from worker.edge.link import Link
from worker.edge.signals import Signal
from worker.edge.station import Station
from worker.ml.fire.detector import Detector, shipped_model

TARGET = 2000  # ms to an event
Frames = list[tuple[int, av.VideoFrame]]
Boxes = tuple[int, np.ndarray]  # those of one frame, after its ms


class QuietSignal(Signal):
    given_at: float | None = None

    def _announce(self, facts: dict[str, Any]) -> None:
        self.given_at = self.given_at or time.monotonic()


def live(path: Path, detector: Detector, seconds: float) -> tuple[float | None, list[float], Camera]:
    """The edge loop at the video's own speed: seconds to its signal, and ms from each frame to its decision."""
    stop, signal, delays = threading.Event(), QuietSignal([]), []

    class Timed(Station):
        def step(self, frame: Frame | None) -> None:
            super().step(frame)
            delays.extend([1000 * (time.monotonic() - frame.arrived)] if frame else [])
            if time.monotonic() - began > seconds:
                stop.set()

    with tempfile.TemporaryDirectory() as folder:
        camera = Camera(str(path), stop)
        station, began = Timed(camera, detector, Link(None, Path(folder), Briefing()), signal), time.monotonic()
        camera.start()
        station.run(stop)
    return signal.given_at and signal.given_at - began, delays, camera


def decoded(path: Path, seconds: float) -> tuple[Frames, float]:
    """Its frames, and the mean ms that decoding one took."""
    with path.open("rb") as file, open_video(file, path.name) as video:
        began = time.perf_counter()
        frames = list(takewhile(lambda timed: timed[0] <= 1000 * seconds, timed_frames(video)))
        return frames, 1000 * (time.perf_counter() - began) / len(frames)


def boxes_in(frames: Frames, detector: Detector, rule: str) -> Iterator[Boxes]:
    """As from a camera that starts at the first of these frames, and so has seen no flicker before."""
    flames = Flames(detector.threshold, Rule(rule))
    return ((elapsed - frames[0][0], flames.boxes_in(elapsed, pixels_of(frame), detector)) for elapsed, frame in frames)


def seconds_to_event(frames: Iterable[Boxes], threshold: float, rule: str) -> float | None:
    flames, watch = Flames(threshold, Rule(rule)), Watch(Rule(rule))
    signs = (elapsed for elapsed, boxes in frames if watch.step(elapsed, {VIDEO: flames.in_frame(elapsed, boxes)}))
    return next((elapsed / 1000 for elapsed in signs), None)


def fresh_starts(frames: Frames, burning: list[int], detector: Detector) -> list[float | None]:
    """For a start at each second of the fire: the seconds to an event, or None if none comes within the target."""
    starts = [frames[index][0] for index in burning[::30] if index < len(frames) - 60]
    clips = ([timed for timed in frames if 0 <= timed[0] - start <= TARGET] for start in starts)
    return [seconds_to_event(boxes_in(clip, detector, DEFAULT), detector.threshold, DEFAULT) for clip in clips]


def burning_frames(path: Path) -> list[int]:
    if not path.exists():
        return []
    frames = ElementTree.parse(path).findall("frames/_")
    return [int(frame.findtext("frameNumber", "")) for frame in frames if frame.find("annotations/_") is not None]


def shown(seconds: float | None) -> str:
    return "none" if seconds is None else f"{seconds:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="of each video")
    options, detector = parser.parse_args(), Detector(shipped_model())
    print(
        "| Video | First flame | First event, live | Without flicker | Paper's rule | Starts with an event within 2 s "
        "| Decoding | Frame to decision: median | 99th percentile | Frames dropped |\n" + "|---" * 10 + "|"
    )
    for path in sorted(options.folder.glob("*.mp4")):
        frames, decoding = decoded(path, options.seconds)
        unaided = list(boxes_in(frames, detector, PAPER))
        signalled, delays, camera = live(path, detector, options.seconds)
        burning = burning_frames(path.with_suffix(".xml"))
        waits = fresh_starts(frames, burning, detector)
        cells = [
            path.stem,
            shown(frames[burning[0]][0] / 1000 if burning else None),
            shown(signalled),
            *(shown(seconds_to_event(unaided, detector.threshold, rule)) for rule in (DEFAULT, PAPER)),
            f"{sum(wait is not None for wait in waits)} of {len(waits)}" if burning else "",
            *(f"{value:.1f} ms" for value in (decoding, *np.percentile(delays, [50, 99]))),
            f"{camera.dropped} of {camera.seen}",
        ]
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
