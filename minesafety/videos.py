"""Frames of a video file. It needs no Django, so the edge process uses it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import av
import numpy as np
from av.container import InputContainer

from minesafety.refusal import Refusal

# FFmpeg's other formats include playlists, which would have it open files and addresses that they name.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,h264,hevc,mjpeg"
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".flv"),
    *(".wmv", ".asf", ".ogv", ".gif", ".h264", ".264", ".hevc", ".h265", ".mjpeg", ".mjpg"),
)
MOST_PIXELS = 36_000_000  # 8K
LONGEST_SIDE = 1280  # to which frames are shrunk: more than a detector looks at, and enough for a person
USUAL_RATE = 25


@contextmanager
def open_video(file: IO[bytes], name: str) -> Iterator[InputContainer]:
    limits = {"format_whitelist": CONTAINERS, "max_pixels": str(MOST_PIXELS)}
    try:
        with av.open(file, "r", options=limits, metadata_errors="ignore") as video:
            if not video.streams.video or not video.streams.video[0].codec_context:
                raise Refusal(f"{name} holds no video that can be decoded.")
            yield video
    except av.FFmpegError as error:
        raise Refusal(f"{name} is not a video of up to 8K that can be read ({error.strerror}).") from None


def timed_frames(video: InputContainer) -> Iterator[tuple[int, av.VideoFrame]]:
    """Each with its milliseconds from the first. Where time stamps are missing or go back, the frame rate serves."""
    stream = video.streams.video[0]
    stream.codec_context.options = {"max_pixels": str(MOST_PIXELS)}
    usual = 1000 / float(stream.guessed_rate or USUAL_RATE)
    elapsed, before = -usual, None
    for frame in _decoded(video):
        stamp: Any = frame.time
        elapsed += 1000 * (stamp - before) if None not in (stamp, before) and stamp > before else usual
        before = stamp
        yield round(elapsed), frame


def _decoded(video: InputContainer) -> Iterator[av.VideoFrame]:
    """A damaged packet costs its frame and no more, unless there are no others."""
    damage, has_frames = None, False
    for packet in video.demux(video.streams.video[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError as error:
            damage = error
            continue
        has_frames |= bool(frames)
        yield from frames
    if damage and not has_frames:
        raise damage


def pixels_of(frame: av.VideoFrame) -> np.ndarray:
    """Height × width × 3 of uint8, upright."""
    scale = min(1, LONGEST_SIDE / max(frame.width, frame.height))
    width, height = (max(1, round(side * scale)) for side in (frame.width, frame.height))
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
