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
        clear = _clear(piece, piece.measured, limits.hazard(piece) >= mildest)
        if not clear.any():
            held.append(piece)
            continue
        late = np.searchsorted(piece.times, past)
        is_final = clear[late:].any()
        last = late + clear[late:].argmax() if is_final else len(piece) - 1 - clear[::-1].argmax()
        cut = np.searchsorted(piece.times, piece.times[last], side="right")
        # An all-clear that follows another says nothing new, and nearly every reading is one.
        telling = np.ones(cut, bool)
        telling[1:-1] = ~(clear[1:cut] & clear[: cut - 1])[:-1]
        yield Readings.join([*held, piece[np.flatnonzero(telling)]])
        if is_final:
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
                clears = np.flatnonzero(_clear(readings, measured, trigger | triggers["measured"]))
                for run in _runs(readings, hazard, np.flatnonzero(trigger), clears):
                    found[basis, run[0], run[2]] = Exceedance(level, basis, *run)
    return list(found.values())


def _clear(readings: Readings, measured: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """Which readings are measured, and contradicted by nothing of the same moment."""
    if (readings.times[1:] == readings.times[:-1]).any():
        beyond = np.isin(readings.times, readings.times[beyond])
    return measured & ~beyond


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
