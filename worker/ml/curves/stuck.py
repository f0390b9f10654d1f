"""What no threshold can find: a sensor that is frozen or covered while its neighbours move."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from worker.ml.curves.curve import Curve, runs
from worker.ml.curves.episodes import Span

CELL = 300.0  # seconds; the coarsest sampling that is supported
CELLS = 12  # so each window is an hour
MOVING = 0.15  # % CH4 that a neighbour must swing through
EXPECTED = 0.1  # % CH4 that this sensor should then have swung through
DAMPED = 0.12  # the share of that below which it counts as covered
FOLLOWS = 0.45  # of a neighbour's swing; an intake, upwind of the gas, follows less
STILL = 0.03  # % CH4 that a covered sensor swings through at most
RESTS = 0.02  # the share of its other hours in which a frozen sensor may have been as still
LASTING = 2.5 * 3600
JOIN_SECONDS = 3600


def cell_means(curve: Curve) -> Curve:
    """The mean of each five minutes that has readings, at the time of its first."""
    if not len(curve):
        return curve
    starts = np.flatnonzero(np.diff(curve.times // CELL, prepend=-np.inf))
    means = np.add.reduceat(curve.values, starts) / np.diff(starts, append=len(curve))
    return Curve(curve.times[starts], np.round(means, 6))


def stuck_spans(own: Curve, neighbours: list[Curve]) -> list[Span]:
    """Hours in which a sensor was frozen, or calm though most of those it follows moved. Takes `cell_means`."""
    if not len(own) or own.duration < CELL * CELLS or not neighbours:
        return []
    edges = np.arange(own.times[0] // CELL, own.times[-1] // CELL + 2) * CELL
    swing = np.ptp(_windows(own, edges), axis=1)
    votes, voters = np.zeros(len(swing)), np.zeros(len(swing))
    any_moved = np.zeros(len(swing), bool)
    for neighbour in neighbours:
        # Without its two highest cells and its lowest, so that a neighbour's calibration is not movement.
        ordered = np.sort(_windows(neighbour, edges), axis=1)
        moved = np.where(np.isnan(ordered[:, -1]), np.nan, ordered[:, -3] - ordered[:, 1])
        any_moved |= moved >= MOVING
        if ratio := _usual_ratio(own, swing, moved):
            voters += np.isfinite(moved)
            votes += (moved >= MOVING) & (ratio * moved >= EXPECTED) & (swing <= DAMPED * ratio * moved)
    # One burst of gas downwind rightly leaves a sensor calm, so calm must last.
    calm = _lasting((2 * votes > voters) & (swing <= STILL), LASTING)
    return _spans(own, edges, calm | _frozen(swing, any_moved))


def _lasting(flagged: np.ndarray, seconds: float) -> np.ndarray:
    kept = np.zeros_like(flagged)
    for first, last in zip(*runs(flagged), strict=True):
        kept[first : last + 1] = (last - first + CELLS) * CELL >= seconds
    return kept


def _frozen(swing: np.ndarray, any_moved: np.ndarray) -> np.ndarray:
    """Not one change while some neighbour moved, in a sensor that is otherwise never at rest."""
    frozen, known = np.zeros(len(swing), bool), np.isfinite(swing)
    still, lively = (swing == 0).sum(), (swing > STILL).sum()
    for first, last in zip(*runs(swing == 0), strict=True):
        count = last + 1 - first
        rest = known.sum() - count
        unusual = rest >= CELLS and still - count <= RESTS * rest and lively >= rest / 3
        frozen[first : last + 1] = unusual and any_moved[first : last + 1].mean() >= 0.25
    return frozen


def _windows(curve: Curve, edges: np.ndarray) -> np.ndarray:
    """The cells, as one row a window. A cell with no reading is NaN."""
    curve = curve.between(edges[0], np.nextafter(edges[-1], 0))
    cells = np.full(len(edges) - 1, np.nan)
    cells[((curve.times - edges[0]) // CELL).astype(int)] = curve.values
    return sliding_window_view(cells, CELLS)


def _usual_ratio(own: Curve, swing: np.ndarray, moved: np.ndarray) -> float:
    """How far this sensor usually swings for each unit of the neighbour's swing, or 0 if it does not follow it."""
    both = (moved >= MOVING) & np.isfinite(swing)
    alive = both & (swing > 0)
    if alive.sum() >= 2 * CELLS:
        ratio = float(np.median(swing[alive] / moved[alive]))
        return min(ratio, 1.0) if ratio >= FOLLOWS else 0.0
    # With no history to learn from, only a sensor that never rests at zero is expected to follow.
    return 0.5 if np.median(own.values) > 0 and not alive.any() else 0.0


def _spans(own: Curve, edges: np.ndarray, flagged: np.ndarray) -> list[Span]:
    spans: list[Span] = []
    for first, last in zip(*runs(flagged), strict=True):
        times = own.between(edges[first], np.nextafter(edges[last + CELLS], 0)).times
        start = spans.pop().start if spans and times[0] - spans[-1].end <= JOIN_SECONDS else float(times[0])
        spans.append(Span(start, float(times[-1])))
    return spans
