"""All talk with the server, on a thread of its own, so that a slow or dead link never holds up a decision."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from minesafety.refusal import Refusal
from worker.edge.briefing import Briefing
from worker.edge.sensors import Sensors
from worker.edge.spool import Spool, write_durably
from worker.ml.fire.detector import Detector

logger = logging.getLogger(__name__)
POLL_SECONDS, TIMEOUT_SECONDS = 2.0, 10
HOPELESS = (400, 413)  # the sighting itself is at fault, so sending it again cannot help


class Server:
    def __init__(self, address: str, site: str, camera: str, token: str) -> None:
        self.root = f"{address.rstrip('/')}/api/v1/sites/{quote(site, safe='')}/fire/edge/"
        self.camera, self.token = camera, token

    def fetch(self, name: str, body: dict[str, Any] | None = None) -> bytes:
        content = json.dumps(body | {"camera": self.camera}).encode() if body else None
        request = Request(self.root + name, content, {"Content-Type": "application/json"})
        request.add_unredirected_header("Authorization", f"Token {self.token}")
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return response.read()


class Link:
    """With no server, it only holds the settings that it was given."""

    def __init__(self, server: Server | None, folder: Path, briefing: Briefing, threads: int = 1) -> None:
        self.server, self.folder, self.briefing, self.threads = server, folder, briefing, threads
        self.spool, self.sensors = Spool(folder / "spool"), Sensors()
        self.detector: tuple[int, Detector] | None = None  # the site's own, with its version
        self.closed_as_of = 0  # all signs up to this time have been closed by a person
        self.wake = threading.Event()
        self._clock_error = 0
        self._cursors: dict[str, int] = {}
        self._trouble = ""
        if server:
            with suppress(OSError, ValueError, KeyError, TypeError, Refusal):  # there is none at the first start
                self.briefing = Briefing.of(json.loads((folder / "briefing.json").read_bytes()))
                self._load_detector()

    def now(self) -> int:
        """By the server's clock, since a small computer's own may be far out."""
        return round(time.time() * 1000) + self._clock_error

    def report(self, sighting: dict[str, Any]) -> None:
        if self.server:
            self.spool.add(sighting)
            self.wake.set()

    def keep_up(self, status: Callable[[], dict[str, Any]], stop: threading.Event) -> None:
        while True:
            is_last = stop.is_set()
            self.wake.clear()
            self.exchange(status())
            if is_last:
                return
            self.wake.wait(POLL_SECONDS)

    def exchange(self, status: dict[str, Any]) -> None:
        """Deliver what is waiting, then ask for news."""
        if self.server is None:
            return
        began, trouble = time.monotonic(), ""
        try:
            self._deliver(self.server)
            self._ask(self.server, status, began)
        except Exception as error:  # whatever went wrong, the next round tries again
            trouble = _explain(error)
        if trouble != self._trouble:
            logger.warning(f"The link is down, so sightings wait on disk. {trouble}" if trouble else "The link is up.")
        self._trouble = trouble

    def _deliver(self, server: Server) -> None:
        for path, sighting in self.spool.waiting():
            try:
                receipt = json.loads(server.fetch("sightings/", sighting))
            except HTTPError as error:
                # A proxy, or Django refusing the host's name, says 400 too, but not in JSON.
                if error.code not in HOPELESS or error.headers.get_content_type() != "application/json":
                    raise
                self.spool.set_aside(path, _explain(error))
                continue
            if receipt["key"] != sighting["key"]:
                raise ValueError("the answer is no receipt")
            self.spool.remove(path)

    def _ask(self, server: Server, status: dict[str, Any], began: float) -> None:
        asked = time.monotonic()
        news = json.loads(server.fetch("briefing/", status | {"readings_after": self._cursors}))
        if abs(news["now"] - self.now()) > 2000 + 1000 * (time.monotonic() - asked):
            self._clock_error += news["now"] - self.now()
        for tag, (times, values) in news["readings"].items():
            self.sensors.add(tag, times, values)
            # One that is dated ahead would keep back all that follow, until its time came.
            self._cursors[tag] = max((one for one in times if one <= news["now"]), default=self._cursors.get(tag, 0))
        self.closed_as_of = 0 if news["has_open_event"] else self.now() - round(1000 * (time.monotonic() - began))
        if (briefing := Briefing.of(news["settings"])) != self.briefing:
            self.briefing = briefing
            write_durably(self.folder / "briefing.json", json.dumps(news["settings"]).encode())
        self._load_detector(server)

    def _load_detector(self, server: Server | None = None) -> None:
        version = self.briefing.detector
        if version is None:
            self.detector = None
        elif not self.detector or self.detector[0] != version:
            path = self.folder / f"detector-{version}.onnx"
            model = server.fetch(f"detector/?version={version}") if server else path.read_bytes()
            self.detector = version, Detector(model, self.threads)
            if server:
                write_durably(path, model)


def _explain(error: Exception) -> str:
    if isinstance(error, HTTPError) and error.headers.get_content_type() == "application/json":
        with suppress(OSError):
            return f"The server answered {error.code}: {error.read(500).decode(errors='replace')}"
    return str(error)
