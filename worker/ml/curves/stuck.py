"""What no threshold can find: a sensor that is frozen or covered while its neighbours move."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import rankdata

from worker.ml.curves.curve import Curve, runs
from worker.ml.curves.episodes import Span

CELL = 300.0  # seconds; the coarsest sampling that is supported
CELLS = 12  # so each window is an hour
MOVING = 0.15  # % CH4 that a neighbour must swing through
EXPECTED = 0.06  # % CH4 that this sensor should have swung through
DAMPED = 0.2  # the share of that below which it has failed to follow
FOLLOWS = 0.45  # of a neighbour's swing; an intake, upwind of the gas, follows less
STILL = 0.03  # % CH4 that a covered sensor swings through at most
DEAD = 0.012  # % CH4: the flicker of a last digit
STEP = 0.04  # % CH4 in five minutes, as a cover goes on or comes off
TWIN = 0.7  # the correlation from which a neighbour is taken to stand in the same air
RESTS = 0.02  # the share of its other hours in which a frozen sensor may have been as still
FEWEST_MISSED, LASTING = 6, 18  # windows, which start five minutes apart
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
    cells = _windows(own, edges)
    swing = np.ptp(cells, axis=1)
    if not (swing <= STILL).any():
        return []
    # Without its two highest cells and its lowest, so that a neighbour's calibration is not movement.
    theirs = np.array([_windows(neighbour, edges) for neighbour in neighbours])
    ordered = np.sort(theirs, axis=2)
    moved = np.where(np.isnan(ordered[..., -1]), np.nan, ordered[..., -3] - ordered[..., 1])
    if not (moved >= MOVING).any():
        return []
    ratios = np.array([_usual_ratio(swing, each) for each in moved])
    flagged, missed = _frozen(swing, np.any(moved >= MOVING, axis=0)), _missed(swing, moved, ratios)
    if missed.any():
        likeness = np.array([_likeness(cells[:, 0], each[:, 0]) for each in theirs])
        flagged |= _covered(cells, missed, (moved[likeness.argmax()] <= STILL) & (likeness.max() >= TWIN))
    # With no history to learn from, only a sensor that never rests at zero is expected to follow, and for hours on end.
    if np.median(own.values) > 0 and not ratios.any():
        never_followed = ~((moved >= MOVING) & (swing > 0)).any(1)
        for first, last in zip(*runs(_missed(swing, moved, 0.3 * never_followed)), strict=True):
            flagged[first : last + 1] |= last - first >= LASTING
    return _spans(own, edges, flagged)


def _missed(swing: np.ndarray, moved: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """The windows in which it stayed calm, though most of the neighbours that it follows moved."""
    expected = (ratios[:, None] * moved)[ratios > 0]
    votes = (expected >= EXPECTED) & (swing <= DAMPED * expected)
    return (2 * votes.sum(0) > np.isfinite(expected).sum(0)) & (swing <= STILL)


def _covered(cells: np.ndarray, missed: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Gas that enters downwind rightly leaves a sensor calm, so the calm itself must look unnatural too.

    `shared` marks the windows in which its twin was calm as well.
    """
    swing, covered = np.ptp(cells, axis=1), np.zeros_like(missed)
    for first, last in zip(*runs(swing <= STILL), strict=True):
        rows = first + np.flatnonzero(missed[first : last + 1])
        if len(rows) < FEWEST_MISSED:
            continue
        # A quiet night on either side is no part of it.
        starts, ends = runs(swing <= swing[rows].max())
        start, end = starts[np.searchsorted(ends, rows[0])], ends[np.searchsorted(ends, rows[-1])]
        began, ended = np.ptp([cells[max(start - 1, 0), :2], cells[min(end + 1, len(cells) - 1), -2:]], axis=1) >= STEP
        # One district stands while another works. But two covers can go on together, and that makes a step.
        if shared[rows].mean() > 0.5 and not began:
            continue
        # A quiet night can begin and end with a step too, but long before and after any gas that it missed.
        stepped = (began and rows[0] - start <= CELLS) or (ended and end - rows[-1] <= CELLS)
        abrupt = stepped and np.ptp(cells[start : end + 1]) <= STILL
        covered[start : end + 1] = abrupt or np.ptp(cells[first : last + 1]) <= DEAD
    return covered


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


def _likeness(own: np.ndarray, other: np.ndarray) -> float:
    """The correlation of their ranks, which one knock or calibration does not spoil."""
    both = np.isfinite(own) & np.isfinite(other)
    if both.sum() < CELLS or not (np.ptp(own[both]) and np.ptp(other[both])):
        return 0.0
    return float(np.corrcoef(rankdata([own[both], other[both]], axis=1))[0, 1])


def _usual_ratio(swing: np.ndarray, moved: np.ndarray) -> float:
    """How far this sensor usually swings for each unit of the neighbour's swing, or 0 if it does not follow it."""
    lively = (moved >= MOVING) & (swing > STILL)
    # Hours under a cover are left out, or a long cover would teach that it never followed.
    ratio = float(np.median(swing[lively] / moved[lively])) if lively.sum() >= 2 * CELLS else 0.0
    return min(ratio, 1.0) if ratio >= FOLLOWS else 0.0


def _spans(own: Curve, edges: np.ndarray, flagged: np.ndarray) -> list[Span]:
    spans: list[Span] = []
    for first, last in zip(*runs(flagged), strict=True):
        times = own.between(edges[first], np.nextafter(edges[last + CELLS], 0)).times
        start = spans.pop().start if spans and times[0] - spans[-1].end <= JOIN_SECONDS else float(times[0])
        spans.append(Span(start, float(times[-1])))
    return spans
