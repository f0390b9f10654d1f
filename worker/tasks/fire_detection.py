"""Running the detector over pictures and videos."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from apps.pictures.detectors import detector_version, onnx_of
from apps.sites.models import Site
from minesafety import images, videos
from minesafety.archives import Member, open_members
from minesafety.refusal import Refusal
from worker.ml.fire.detector import Detector, shipped_model

THREADS = min(os.cpu_count() or 1, 8)


class Found(NamedTuple):
    file: str
    frame: int
    boxes: np.ndarray


Pending = tuple[str, int, Callable[[], np.ndarray]]


def detector_for(site: Site | None) -> tuple[Detector, int | None]:
    """With its version's number, which is None for the shipped one."""
    version = detector_version(site) if site else None
    return (Detector(onnx_of(version)), version.pk) if version else (Detector(shipped_model()), None)


def detect_in(path: Path, detector: Detector, min_score: float) -> Iterator[Found | Refusal]:
    """Each picture and frame in order. A file that cannot be read gives its refusal, and the rest still follow."""

    def look(pending: Pending | Refusal) -> Found | Refusal:
        if isinstance(pending, Refusal):
            return pending
        try:
            return Found(*pending[:2], detector.detect(pending[2](), min_score))
        except Refusal as refusal:
            return refusal

    # Decoding and ONNX Runtime both release the interpreter lock. A short queue bounds the memory.
    with open_members([path]) as members, ThreadPoolExecutor(THREADS) as pool:
        queue: deque[Future[Found | Refusal]] = deque()
        for pending in _frames(path, members):
            queue.append(pool.submit(look, pending))
            if len(queue) > 2 * THREADS:
                yield queue.popleft().result()
        yield from (waiting.result() for waiting in queue)


def _frames(path: Path, members: list[Member]) -> Iterable[Pending | Refusal]:
    suffixes = images.PICTURE_SUFFIXES + videos.VIDEO_SUFFIXES
    wanted = [member for member in members if not member.origin or member.path.suffix.lower() in suffixes]
    if not wanted:
        raise Refusal(f"There are no pictures or videos in {path}.")
    for member in wanted:
        name = str(member.path)
        try:
            if member.path.suffix.lower() not in videos.VIDEO_SUFFIXES:
                yield name, 0, partial(images.decode, member.read(images.MOST_BYTES), name, videos.LONGEST_SIDE)
            elif member.origin and not path.is_dir():
                raise Refusal(f"{member} is a video. Unpack it first.")
            else:
                with (
                    (path / name if member.origin else path).open("rb") as file,
                    videos.open_video(file, name) as video,
                ):
                    for index, (_, frame) in enumerate(videos.timed_frames(video)):
                        yield name, index, partial(np.asarray, videos.pixels_of(frame))
        except (Refusal, OSError) as error:
            yield Refusal(str(error))
