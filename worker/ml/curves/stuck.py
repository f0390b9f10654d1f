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
FOLLOWS = 0.3  # of a neighbour's swing; an intake, upwind of the gas, follows less
STILL = 0.03  # % CH4 that a covered sensor swings through at most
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
    """Hours in which most of the neighbours that a sensor usually follows moved, and it did not. Takes `cell_means`."""
    if not len(own) or own.duration < CELL * CELLS or not neighbours:
        return []
    edges = np.arange(own.times[0] // CELL, own.times[-1] // CELL + 2) * CELL
    swing = np.ptp(_windows(own, edges), axis=1)
    votes, voters = np.zeros(len(swing)), np.zeros(len(swing))
    for neighbour in neighbours:
        # Without its two highest cells and its lowest, so that a neighbour's calibration is not movement.
        ordered = np.sort(_windows(neighbour, edges), axis=1)
        moved = np.where(np.isnan(ordered[:, -1]), np.nan, ordered[:, -3] - ordered[:, 1])
        if ratio := _usual_ratio(own, swing, moved):
            voters += np.isfinite(moved)
            votes += (moved >= MOVING) & (ratio * moved >= EXPECTED) & (swing <= DAMPED * ratio * moved)
    flagged = (2 * votes > voters) & (swing <= STILL)
    spans = _spans(own, edges, flagged)
    # One burst of gas downwind rightly leaves a sensor calm, so calm must last. A frozen value need not,
    # unless the sensor often rests at one.
    frozen = [span for span in spans if np.ptp(own.between(span.start, span.end).values) == 0]
    rests = (swing[~flagged] == 0).sum() > 0.05 * len(swing) + CELLS * len(frozen)
    return [span for span in spans if span.end - span.start >= LASTING or (span in frozen and not rests)]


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
