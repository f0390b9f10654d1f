"""The zone's recent readings, from the server and from a local file or pipe."""

import csv
import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from minesafety.epoch import MINUTE
from minesafety.fusion.evidence import WARM_UP, Evidence, zone_evidence
from minesafety.fusion.series import Series, ticks_between
from worker.edge.briefing import Briefing
from worker.edge.lines import Layout, lines_of, reading_of

logger = logging.getLogger(__name__)


class Sensors:
    """Values are kept in each sensor's own unit, under its tag in lower case."""

    def __init__(self) -> None:
        self._readings: dict[str, dict[int, float]] = {}
        self._lock = threading.Lock()

    def add(self, tag: str, times: list[int], values: list[float | None]) -> None:
        with self._lock:
            known = self._readings.setdefault(tag.casefold(), {})
            for time, value in zip(times, values, strict=True):
                # Where two sources disagree, the more hazardous value governs.
                if time not in known or (value is not None and not known[time] >= value):
                    known[time] = math.nan if value is None else value

    def evidence(self, briefing: Briefing, now: int) -> tuple[dict[str, Evidence], list[str]]:
        """What each source says now, and the tags of the dead inputs."""
        inputs, ticks = {}, ticks_between(now - WARM_UP, now)
        for one in briefing.inputs:
            times, values = self._since(one.tag, int(ticks[0]) - (one.hold or 0))
            spreads = {int(day): spread for day, spread in one.spreads.items()}
            inputs[one.tag] = Series.of(one.source, times, values, one.hold, spreads, one.scale, one.offset)
        for tag in set(self._readings) - {tag.casefold() for tag in inputs}:
            self._since(tag, int(ticks[0]))  # which forgets what is older
        dead = [one.tag for one in briefing.inputs if inputs[one.tag].is_dead(int(ticks[-1]), one.delay)]
        alive = {one.source for one in briefing.inputs if one.tag not in dead}
        evidence = zone_evidence(inputs.values(), ticks, briefing.fusion_rule)
        return {
            source: said.at(-1)._replace(alive=np.array([source in alive])) for source, said in evidence.items()
        }, dead

    def _since(self, tag: str, start: int) -> tuple[np.ndarray, np.ndarray]:
        with self._lock:
            known = self._readings.get(tag.casefold(), {})
            times, values = np.fromiter(known, np.int64), np.fromiter(known.values(), float)
            for old in times[times < start - MINUTE].tolist():
                del known[old]
        order = np.argsort(times)
        return times[order], values[order]

    def follow(
        self, source: str, briefing: Callable[[], Briefing], now: Callable[[], int], stop: threading.Event
    ) -> None:
        layout = Layout()
        for line in lines_of(source, stop):
            settings = briefing()
            tags = {one.tag.casefold() for one in settings.inputs}
            with _passing_over(line):
                for row in layout.rows(line):
                    with _passing_over(row):  # one bad row must not cost the rest of its batch
                        tag = str(row["sensor"]).strip().casefold()
                        if tag in tags or settings == Briefing():  # before the first briefing, any may be needed
                            time, value = reading_of(row, settings.zone_info, now())
                            self.add(tag, [time], [value])


@contextmanager
def _passing_over(what: object) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, OverflowError, OSError, RecursionError, csv.Error) as error:
        reason = error if isinstance(error, ValueError) else "it is not time,sensor,value or its JSON"
        logger.warning("Passed over %.100r: %.100s.", what, reason)
