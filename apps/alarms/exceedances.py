"""Exceedances as a pure function of a sensor's readings, so the order in which those arrived cannot matter.

Only a measured reading within the limit ends one. A gap, a fault or a calibration never does, and of readings
that disagree about one moment the more hazardous governs.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from apps.sensors.limits import Limits
from apps.sensors.outline import first_maxima
from apps.sensors.readings import Quality, Readings


class Exceedance(NamedTuple):
    level: str
    basis: str
    start_time: int
    end_time: int
    cleared_time: int | None
    peak: float | None
    peak_time: int


def stretches(pieces: Iterable[Readings], limits: Limits, past: int) -> Iterator[Readings]:
    """Regroup the pieces so that no exceedance spans two. Stop at the first all-clear from the time `past` on."""
    mildest = limits.sign * next(iter(limits.levels.values()))
    held: list[Readings] = []
    for piece in pieces:
        clears = _clears(piece, piece.measured, limits.hazard(piece) >= mildest)
        if not len(clears):
            held.append(piece)
            continue
        final = clears[np.searchsorted(clears, np.searchsorted(piece.times, past)) :][:1]
        cut = np.searchsorted(piece.times, piece.times[final[0] if len(final) else clears[-1]], side="right")
        # An all-clear that follows another says nothing new, and nearly every reading is one.
        telling = np.ones(cut, bool)
        idle = clears[1:][np.diff(clears) == 1]
        telling[idle[: np.searchsorted(idle, cut - 1)]] = False
        yield Readings.join([*held, piece[np.flatnonzero(telling)]])
        if len(final):
            return
        held = [piece[cut:]] if cut < len(piece) else []
    if held:
        yield Readings.join(held)


def find(readings: Readings, limits: Limits) -> list[Exceedance]:
    """One for each level. A warning that begins and ends with its alarm says nothing more, and is left out."""
    hazard, measured = limits.hazard(readings), readings.measured
    found: dict[tuple[str, int, int | None], Exceedance] = {}
    for level, limit in limits.levels.items():
        beyond = hazard >= limits.sign * limit
        if not beyond.any():
            break
        triggers = {
            "measured": beyond & measured,
            "suspect": beyond & (readings.qualities == Quality.BAD),
            "calibration": beyond & (readings.qualities == Quality.CALIBRATION),
        }
        for basis, trigger in triggers.items():
            if trigger.any():
                clears = _clears(readings, measured, trigger | triggers["measured"])
                for run in _runs(readings, hazard, np.flatnonzero(trigger), clears):
                    found[basis, run[0], run[2]] = Exceedance(level, basis, *run)
    return list(found.values())


def _clears(readings: Readings, measured: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """The rows of measured readings that nothing of the same moment contradicts."""
    clears = np.flatnonzero(measured & ~beyond)
    if (readings.times[1:] == readings.times[:-1]).any():
        clears = clears[~np.isin(readings.times[clears], readings.times[beyond])]
    return clears


def _runs(
    readings: Readings, hazard: np.ndarray, rows: np.ndarray, clears: np.ndarray
) -> Iterator[tuple[int, int, int | None, float | None, int]]:
    next_clear = np.searchsorted(clears, rows)
    starts = np.flatnonzero(np.diff(next_clear, prepend=-1))
    ends = np.append(starts[1:], len(rows)) - 1
    # Among over-range readings, which all rank as infinite, the highest number is the one to show.
    ranks = np.where(np.isinf(hazard[rows]), np.fmax(readings.values[rows], 0) + 1e9, hazard[rows])
    peaks = rows[first_maxima(ranks, starts)]
    closed = next_clear[starts][next_clear[starts] < len(clears)]
    return zip(
        readings.times[rows[starts]].tolist(),
        readings.times[rows[ends]].tolist(),
        readings.times[clears[closed]].tolist() + [None] * (len(starts) - len(closed)),
        [None if np.isnan(peak) else peak for peak in readings.values[peaks].tolist()],
        readings.times[peaks].tolist(),
        strict=True,
    )
