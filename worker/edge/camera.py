"""A camera, a stream or a file, read on a thread of its own. Only the newest frame is kept."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from minesafety.refusal import Refusal
from minesafety.videos import open_video, timed_frames

logger = logging.getLogger(__name__)
DEVICE, STREAMS = "camera:", ("rtsp://", "rtsps://", "http://", "https://")
# FFmpeg's driver for cameras, and how it spells the one that is named.
DRIVER, SPELLING = {"win32": ("dshow", "video={}"), "darwin": ("avfoundation", "{}:none")}.get(
    sys.platform, ("v4l2", "{}")
)
SILENT_SECONDS = 5
RETRY_SECONDS = 1.0


class Frame(NamedTuple):
    picture: av.VideoFrame
    arrived: float  # by time.monotonic


class Camera:
    def __init__(self, source: str, stop: threading.Event) -> None:
        self.source, self.stop = source, stop
        self.is_file = not source.lower().startswith((DEVICE, *STREAMS))
        self.seen = self.dropped = 0
        self.has_ended = False
        self.error = ""
        self._newest: Frame | None = None
        self._last_arrival = time.monotonic()
        self._changed = threading.Condition()
        if self.is_file and "://" in source:  # the error for a missing file would quote its password
            raise Refusal(f"A stream's address starts with {', '.join(STREAMS)}.")
        if self.is_file:
            with self._opened():
                pass

    def start(self) -> None:
        self._last_arrival = time.monotonic()
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def fault(self) -> str:
        return self.error or ("No pictures arrive" if time.monotonic() - self._last_arrival > SILENT_SECONDS else "")

    def take(self, seconds: float) -> Frame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self.has_ended, seconds)
            frame, self._newest = self._newest, None
        return frame

    def _read(self) -> None:
        while not self.stop.is_set():
            try:
                with self._opened() as video:
                    self._play(video)
                fault = "" if self.is_file else "The stream ended"
            except (av.FFmpegError, OSError) as error:
                fault = f"It cannot be read: {error.strerror}"  # the whole message holds the address and its password
            except Exception as error:  # whatever it is, the camera must be tried again
                fault = str(error) if isinstance(error, Refusal) else f"It cannot be read: {type(error).__name__}"
            if fault and fault != self.error:
                logger.warning("The camera is dead. %s", fault)
            self.error = fault
            if self.is_file:
                break
            self.stop.wait(RETRY_SECONDS)
        with self._changed:
            self.has_ended = True
            self._changed.notify()

    def _play(self, video: InputContainer) -> None:
        started = time.monotonic()
        for elapsed, picture in timed_frames(video):
            # A file plays at its own speed, as a camera would send it.
            if self.stop.wait(started + elapsed / 1000 - time.monotonic() if self.is_file else 0):
                return
            with self._changed:
                self.seen, self.dropped = self.seen + 1, self.dropped + (self._newest is not None)
                self._last_arrival, self.error = time.monotonic(), ""
                self._newest = Frame(picture, self._last_arrival)
                self._changed.notify()

    @contextmanager
    def _opened(self) -> Iterator[InputContainer]:
        if self.is_file:
            with Path(self.source).open("rb") as file, open_video(file, self.source) as video:
                yield video
            return
        address, driver = self.source, None
        if address.lower().startswith(DEVICE):
            address, driver = SPELLING.format(address[len(DEVICE) :]), DRIVER
        # Over UDP, lost packets smear the picture. The usual five seconds of probing would only add delay.
        options = {"rtsp_transport": "tcp", "analyzeduration": "500000"}
        with av.open(address, "r", driver, options, timeout=SILENT_SECONDS, metadata_errors="ignore") as video:
            yield video
