"""The hour that occurs twice when the clocks go back. Its readings wait until the order of the rows is known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from apps.datasets.layouts.report import Found, Piece
from apps.datasets.tables.table import groups
from apps.sensors.readings import Readings
from minesafety.epoch import DAY


@dataclass
class _Held:
    parts: list[Readings] = field(default_factory=list)  # timed as if on the first pass
    rows: list[np.ndarray] = field(default_factory=list)
    second_pass: list[np.ndarray] = field(default_factory=list)


class RepeatedHour:
    def __init__(self) -> None:
        self.was_unclear = False
        self._rise = 0
        self._held: dict[tuple[str, str], _Held] = defaultdict(_Held)
        self._sensors: dict[str, Found] = {}

    def watch(self, times: np.ndarray) -> None:
        """Learns whether the newest rows come first or last."""
        self._rise += int(np.sign(np.diff(times)).sum())

    def hold(self, piece: Piece, rows: np.ndarray, second_pass: np.ndarray) -> None:
        self._sensors[piece.sensor.key] = piece.sensor
        held = self._held[piece.sensor.key, piece.unit]
        held.parts.append(piece.readings)
        held.rows.append(rows)
        held.second_pass.append(second_pass)

    def release(self) -> Iterator[Piece]:
        direction = -1 if self._rise < 0 else 1
        everyone = {
            int(row) * direction: int(time)
            for held in self._held.values()
            for rows, part in zip(held.rows, held.parts, strict=True)
            for row, time in zip(rows, part.times, strict=True)
        }
        turns = _turning_rows(everyone)
        for (key, unit), held in self._held.items():
            rows = np.concatenate(held.rows) * direction
            order = np.argsort(rows, kind="stable")
            readings, times = Readings.join(held.parts)[order], np.concatenate(held.second_pass)[order]
            nights = _night(readings.times)
            for night in groups(nights - nights.min()):
                first_pass = night[~self._second(readings.times[night], rows[order][night], turns)]
                times[first_pass] = readings.times[first_pass]
            yield Piece(self._sensors[key], unit, Readings(times, readings.values, readings.qualities))

    def _second(self, times: np.ndarray, rows: np.ndarray, turns: dict[int, int]) -> np.ndarray:
        """Which of one sensor's readings of one night came after the clocks went back."""
        steps_back = np.flatnonzero(np.diff(times) < 0)
        if len(steps_back) == 1:
            return np.arange(len(times)) > steps_back[0]
        repeats = np.ones(len(times), bool)
        repeats[np.unique(times, return_index=True)[1]] = False
        if not len(steps_back) and (turn := turns.get(int(_night(times[0])))) is not None:
            return rows >= turn
        self.was_unclear |= len(times) > 2 or not repeats.any()
        return repeats


def _night(times: Any) -> Any:
    return (times + DAY // 2) // DAY  # no zone changes its clocks across noon UTC


def _turning_rows(times_by_row: dict[int, int]) -> dict[int, int]:
    """By night, the row where the whole table steps back, for sensors that report too seldom to show it themselves."""
    rows = sorted(times_by_row)
    steps = defaultdict(list)
    for before, row in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        if 0 < times_by_row[before] - times_by_row[row] < DAY:
            steps[_night(times_by_row[row])].append(row if row - before <= 2 else None)
    return {night: found[0] for night, found in steps.items() if len(found) == 1 and found[0] is not None}
