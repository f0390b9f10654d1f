"""Exceedances as a pure function of a sensor's readings, so the order in which those arrived cannot matter.

One begins with the first reading beyond the limit. It ends with a measured reading that is clear of the limit's
deadband, or that finds the value within the limit for ten minutes. A gap, a fault or a calibration never ends one,
and of readings that disagree about one moment the more hazardous governs.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from apps.sensors.limits import Trigger, hazard, sign_of
from apps.sensors.outline import first_maxima
from apps.sensors.readings import EARLIEST, Quality, Readings

SETTLE = 600_000  # ms
# A quality that is never stored: the last reading of a calibration, restated at its end. It raises, and ends nothing.
CARRIED = 200

Triggers = Callable[[np.ndarray], dict[tuple[str, str], Trigger]]  # by rule and level, for readings at these times
Point = tuple[str, str, str]  # rule, level and basis


class Exceedance(NamedTuple):
    """The fields of `Alarm` that follow from the readings."""

    rule: str
    level: str
    basis: str
    start_time: int
    end_time: int
    returned_time: int | None
    cleared_time: int | None
    dips_ms: int
    peak: float | None
    peak_time: int
    over_range: bool
    limit: float
    partner: str = ""

    @property
    def point(self) -> Point:
        return self.rule, self.level, self.basis


def stretches(pieces: Iterable[Readings], triggers: Triggers, past: int) -> Iterator[Readings]:
    """Regroup the pieces so that no exceedance spans two. Stop at the first all-clear from the time `past` on."""
    held: list[Readings] = []
    for piece in pieces:
        late = int(np.searchsorted(piece.times, past))
        clear = _all_clear(piece, triggers(piece.times), late)
        if not clear.any():
            held.append(piece)
            continue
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


def find(readings: Readings, triggers: Triggers, since: Callable[[Point], int] | None = None) -> list[Exceedance]:
    """One for each level. `since` gives the time before which a point's readings begin nothing."""
    found: list[Exceedance] = []
    measured, qualities = readings.measured, readings.qualities
    bases = {"measured": measured}
    if qualities.any():
        doubtful = {"suspect": qualities == Quality.BAD, "calibration": qualities == Quality.CALIBRATION}
        bases = {"measured": measured | (qualities == CARRIED), **doubtful}
    for (rule, level), trigger in triggers(readings.times).items():
        danger = hazard(readings, sign_of(rule))
        beyond = trigger.is_reached(danger)
        for basis, counts in bases.items():
            rows = np.flatnonzero(beyond & counts)
            rows = rows[readings.times[rows] >= (since((rule, level, basis)) if since else EARLIEST)]
            if len(rows):
                course = _Course(readings, danger, trigger, measured, bases["measured"] | (beyond & counts))
                found += (Exceedance(rule, level, basis, *run) for run in course.runs(rows))
    return found


def without_echoes(found: Iterable[Exceedance]) -> list[Exceedance]:
    """A warning that differs in nothing from its alarm says nothing more, and is left out."""
    found = list(found)
    alarms = {(each[0], *each[2:11]) for each in found if each.level == "alarm"}
    return [each for each in found if each.level != "warning" or (each[0], *each[2:11]) not in alarms]


class _Course:
    """How readings stand towards one trigger. `heeded` are those that may keep an exceedance going."""

    def __init__(
        self, readings: Readings, danger: np.ndarray, trigger: Trigger, measured: np.ndarray, heeded: np.ndarray
    ) -> None:
        self.readings, self.danger, self.limit = readings, danger, trigger.limit
        times, measured = readings.times, measured & ~np.isnan(danger)

        def below(threshold: float) -> tuple[np.ndarray, np.ndarray]:
            above = _at_those_moments(times, heeded & (danger >= threshold) & (threshold < np.inf))
            return measured & ~above, above

        returned, holding = below(trigger.trip)
        within, holding = (returned, holding) if trigger.within is trigger.trip else below(trigger.within)
        self.returns = np.flatnonzero(returned)
        self.ends = np.flatnonzero(below(trigger.release)[0] | _settled(times, within, holding))

    def runs(self, rows: np.ndarray) -> Iterator[tuple]:
        """Of the rows that are beyond the limit: each run's fields, from `start_time` to `limit`."""
        times, values = self.readings.times, self.readings.values
        next_end, next_return = np.searchsorted(self.ends, rows), np.searchsorted(self.returns, rows)
        starts = np.flatnonzero(np.diff(next_end, prepend=-1))
        lasts = np.append(starts[1:], len(rows)) - 1
        # A dip lasts from a reading back within the limit until the next that is beyond it.
        dipped = np.flatnonzero((np.diff(next_return) > 0) & (np.diff(next_end) == 0))
        dips = np.zeros(len(rows), np.int64)
        dips[dipped] = times[rows[dipped + 1]] - times[self.returns[next_return[dipped]]]
        # Among over-range readings, which all rank as infinite, the highest number is the one to show.
        ranks = np.where(np.isinf(self.danger[rows]), np.fmax(values[rows], 0) + 1e9, self.danger[rows])
        peaks = rows[first_maxima(ranks, starts)]
        return zip(
            times[rows[starts]].tolist(),
            times[rows[lasts]].tolist(),
            self._times_or_none(self.returns, next_return[lasts]),
            self._times_or_none(self.ends, next_end[starts]),
            np.add.reduceat(dips, starts).tolist(),
            [None if peak != peak else peak for peak in values[peaks].tolist()],
            times[peaks].tolist(),
            np.isinf(self.danger[peaks]).tolist(),
            np.broadcast_to(self.limit, len(times))[rows[starts]].astype(float).tolist(),
            strict=True,
        )

    def _times_or_none(self, rows: np.ndarray, chosen: np.ndarray) -> list[int | None]:
        there = chosen[chosen < len(rows)]
        return self.readings.times[rows[there]].tolist() + [None] * (len(chosen) - len(there))


def _all_clear(piece: Readings, triggers: dict[tuple[str, str], Trigger], late: int) -> np.ndarray:
    """Which readings end every exceedance, whatever came before the piece."""

    def reaching(field: str) -> np.ndarray:
        found = np.zeros(len(piece), bool)
        for sign in {sign_of(rule) for rule, _ in triggers}:
            lowest = reduce(np.minimum, (getattr(t, field) for key, t in triggers.items() if sign_of(key[0]) == sign))
            found |= hazard(piece, sign) >= lowest
        return _at_those_moments(piece.times, found)

    measured = piece.measured & (piece.qualities != Quality.OVER_RANGE) if piece.qualities.any() else piece.measured
    clear = measured & ~reaching("release")
    if not clear.any():  # it may live within the deadband
        holding = reaching("within")
        holding[late - 1 : late] = True  # the register may rest on other readings before `past`
        clear = _settled(piece.times, measured & ~holding, holding)
    return clear


def _at_those_moments(times: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The marked readings, and any others that speak of the same moments."""
    return np.isin(times, times[marked]) if (times[1:] == times[:-1]).any() else marked


def _settled(times: np.ndarray, within: np.ndarray, holding: np.ndarray) -> np.ndarray:
    """Which of the readings `within` come SETTLE or more after the first of them since any that is `holding`."""
    rows = np.flatnonzero(within)
    firsts = np.flatnonzero(np.diff(np.cumsum(holding, dtype=np.int32)[rows], prepend=-1))
    settled, at = np.zeros(len(times), bool), times[rows]
    settled[rows] = at >= np.repeat(at[firsts] + SETTLE, np.diff(firsts, append=len(rows)))
    return settled
