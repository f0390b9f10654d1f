"""The loop that turns frames and readings into signals and sightings."""

import base64
import logging
import threading
import time
from dataclasses import asdict
from typing import Any

import numpy as np

from minesafety.epoch import MINUTE, from_ms
from minesafety.fusion.evidence import Evidence
from minesafety.fusion.flames import Flames
from minesafety.fusion.rule import VIDEO, Rule
from minesafety.fusion.scoring import Spell, Watch
from minesafety.images import to_jpeg
from minesafety.videos import pixels_of
from worker.edge.camera import Camera, Frame
from worker.edge.link import Link
from worker.edge.signals import CLEAR, FIRE, VERIFY, Signal
from worker.ml.fire.detector import Detector

logger = logging.getLogger(__name__)
IDLE_SECONDS, SENSOR_SECONDS = 0.25, 1.0
REPORT_EVERY = MINUTE  # while nothing changes


class Station:
    def __init__(self, camera: Camera | None, detector: Detector, link: Link, signal: Signal) -> None:
        self.camera, self.own_detector, self.link, self.signal = camera, detector, link, signal
        self.watch, self.flames = Watch(Rule()), Flames(detector.threshold, Rule())
        self.evidence: dict[str, Evidence] = {}
        self.dead: list[str] = []
        self.version: int | None = None
        self.pixels: np.ndarray | None = None
        self.boxes = np.empty((0, 5))
        self.reported: Spell | None = None
        self._sensed_at = -np.inf

    def run(self, stop: threading.Event) -> None:
        """Until stopped, or the end of a file."""
        while not stop.is_set():
            has_ended = self.camera and self.camera.has_ended
            frame = self.camera.take(IDLE_SECONDS) if self.camera else None
            if has_ended and not frame:
                return
            self.step(frame)
            if not self.camera:
                stop.wait(IDLE_SECONDS)

    def status(self) -> dict[str, Any]:
        return {"fault": self.camera.fault if self.camera else "The edge process was started with no source"}

    def step(self, frame: Frame | None) -> None:
        now = self.link.now()
        if frame:
            self._look(frame)
        elif self.camera and self.camera.fault and VIDEO in self.evidence:
            self.evidence[VIDEO] = self.evidence[VIDEO]._replace(alive=np.array([False]))
        if self.evidence and (spell := self.watch.step(now, self.evidence)):
            self._raise(spell, frame)
        elif self.signal.state != CLEAR and self.link.closed_as_of > (self.watch.spell.last if self.watch.spell else 0):
            self.signal.clear({"time": self._iso(now)})
            self.watch.spell = self.reported = None
        # After the decision, so that it adds nothing to the time from a frame to its alarm.
        if time.monotonic() - self._sensed_at >= SENSOR_SECONDS:
            self._sense(now)

    def _look(self, frame: Frame) -> None:
        self.version, detector = self.link.detector or (None, self.own_detector)
        self.flames.threshold = self.link.briefing.threshold or detector.threshold
        self.pixels, arrived = pixels_of(frame.picture), round(frame.arrived * 1000)
        self.boxes = self.flames.boxes_in(arrived, self.pixels, detector)
        self.evidence[VIDEO] = self.flames.in_frame(arrived, self.boxes)

    def _sense(self, now: int) -> None:
        self._sensed_at, briefing = time.monotonic(), self.link.briefing
        self.watch.rule = self.flames.rule = briefing.fusion_rule
        said, dead = self.link.sensors.evidence(briefing, now)
        self.evidence = said | {source: one for source, one in self.evidence.items() if source == VIDEO}
        if dead != self.dead:
            logger.warning("Dead inputs: %s", ", ".join(dead) or "none")
        self.dead = dead

    def _raise(self, spell: Spell, frame: Frame | None) -> None:
        before = self.reported
        is_news = not before or before.start != spell.start or before.strengths.keys() != spell.strengths.keys()
        if before and not is_news and spell.last - before.last < REPORT_EVERY:
            return
        self.reported, is_blind = spell, self.camera and self.camera.fault
        dead = [*self.dead, *([self.link.server.camera if self.link.server else "camera"] if is_blind else [])]
        if is_news:
            is_trusted = self.link.briefing.is_accepted or self.version is not None
            facts = {"time": self._iso(spell.last), "score": round(spell.score, 3), "dead": dead}
            shares = {source: round(share, 3) for source, share in self.watch.rule.shares(spell.strengths).items()}
            delay = {"frame_to_signal_ms": round(1000 * (time.monotonic() - frame.arrived), 1)} if frame else {}
            state = VERIFY if spell.strengths.keys() == {VIDEO} and not is_trusted else FIRE
            self.signal.give(state, facts | {"shares": shares} | delay)
        picture = "" if self.pixels is None or is_blind else base64.b64encode(to_jpeg(self.pixels)).decode()
        seen = {"picture": picture, "boxes": self.boxes.round(4).tolist(), "detector": self.version}
        self.link.report(asdict(spell) | seen | {"dead": dead})

    def _iso(self, now: int) -> str:
        moment = from_ms(now).astimezone(self.link.briefing.zone_info)
        return moment.isoformat(timespec="milliseconds")
