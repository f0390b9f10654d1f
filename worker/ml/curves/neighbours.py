"""Whether other sensors saw the same gas. The worst error is to blame a sensor for a real rise."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from worker.ml.curves.curve import Curve, runs
from worker.ml.curves.episodes import Span, exceedances
from worker.ml.curves.resample import standardised

TRAVEL_SECONDS = 20 * 60  # 1,200 m at 1 m/s
HISTORY_SECONDS, AIR_HISTORY_SECONDS = 2 * 3600, 6 * 3600
LEAST_RISE, ENOUGH_RISE = 0.1, 0.3  # % CH4 on a quiet neighbour, and on any neighbour
UNMISTAKABLE_RISE = 0.4  # on a sensor anywhere in the mine
NEIGHBOURS = 7
FALLEN = 0.5  # of the usual air speed
COARSE_SECONDS = 90
TEST_GAS_RISE = 0.7
TEST_GAS_SECONDS = 10 * 60
ROUND_SECONDS = 150 * 60  # on either side of one test, for the others of its round
WALK_SECONDS = 15 * 60  # gas that has travelled this long has spread, and is no sharp block


@dataclass(frozen=True)
class Witness:
    """What one neighbour says about an episode."""

    confirms: bool
    rise: float = 0.0
    tested_too: bool = False  # it shows a separate block of test gas, as on a calibration round


def closest(curves: list[Curve]) -> list[list[int]]:
    """For each sensor, the others that move most like it from one half hour to the next, the likest first."""
    times = np.unique(np.concatenate([curve.times // 1800 for curve in curves])) * 1800
    moves = np.zeros((len(curves), max(len(times) - 1, 1)))
    for row, curve in enumerate(curves):
        if len(curve) and len(times) > 1:
            moves[row] = standardised(np.diff(np.interp(times, curve.times, curve.values)))
    likeness = moves @ moves.T
    np.fill_diagonal(likeness, -np.inf)
    return np.argsort(-likeness, axis=1, kind="stable")[:, : min(NEIGHBOURS, len(curves) - 1)].tolist()


def may_have_risen(other: Curve, span: Span) -> bool:
    """A quick look at a distant sensor, before hearing it as a witness."""
    around = _around(other, span)
    return bool(len(around) and np.ptp(around.values) >= UNMISTAKABLE_RISE)


def on_a_round(own: Curve, span: Span, neighbours: list[Curve]) -> bool:
    """Whether a technician was testing: three sensors or more had one block each, spread wider than gas could be.

    Two blocks alone prove nothing, since a slug of gas passing two sensors looks the same.
    """
    if len(ours := _blocks(own, span)) != 1 or not ours[0].overlaps(span):
        return False
    theirs = [blocks for neighbour in neighbours if (blocks := _blocks(neighbour, span))]
    if len(theirs) < 2 or any(len(blocks) > 1 for blocks in theirs):
        return False
    tests = sorted(ours + [block for (block,) in theirs], key=lambda block: block.start)
    return any(later.start - earlier.end >= WALK_SECONDS for earlier, later in pairwise(tests))


def _blocks(curve: Curve, span: Span) -> list[Span]:
    """All that look like test gas within a round's length of the episode."""
    wide = curve.between(span.start - ROUND_SECONDS, span.end + ROUND_SECONDS)
    highs = exceedances(wide, np.median(wide.values) + TEST_GAS_RISE) if len(wide) else []
    return [block for high in highs if (block := _test_gas(_around(curve, high), high))]


def _around(curve: Curve, span: Span) -> Curve:
    return curve.between(span.start - TRAVEL_SECONDS, span.end + TRAVEL_SECONDS)


def witness(own: Curve, span: Span, other: Curve, is_round: bool = False) -> Witness | None:
    """None if the neighbour has no readings around the episode."""
    around = _around(other, span)
    if not len(around):
        return None
    wider = other.between(around.times[0] - TEST_GAS_SECONDS, around.times[-1] + TEST_GAS_SECONDS)
    ours = _test_gas(_around(own, span), span) if is_round else None
    theirs = ours and _test_gas(wider)
    # On a round, two tailless blocks that never overlap are two tests, and only the rest of the curve counts.
    tested_too = bool(ours and theirs and (theirs.start > ours.end or theirs.end < ours.start))
    if theirs and tested_too:
        rest = np.abs(around.times - np.clip(around.times, theirs.start, theirs.end)) > 1.25 * around.interval
        around = Curve(around.times[rest], around.values[rest])
    rise = _rise(around)
    confirms = rise >= ENOUGH_RISE or (rise >= LEAST_RISE and rise >= _needed_rise(own, span, other))
    return Witness(confirms, rise, tested_too)


def _needed_rise(own: Curve, span: Span, other: Curve) -> float:
    earlier = other.between(span.start - HISTORY_SECONDS, span.start - TRAVEL_SECONDS).values
    ordinary = float(np.ptp(np.quantile(earlier, [0.1, 0.9]))) if len(earlier) else 0.0
    return min(2 * ordinary, _rise(_around(own, span)) / 4)


def _rise(curve: Curve) -> float:
    """The largest climb, ignoring a dip below the usual level such as zero air makes."""
    if not len(curve):
        return 0.0
    floor = min(np.quantile(curve.values, 0.25), np.median(curve.values[: max(len(curve) // 8, 1)]))
    lifted = np.maximum(curve.values, floor)
    return float((lifted - np.minimum.accumulate(lifted)).max())


def _test_gas(curve: Curve, containing: Span | None = None) -> Span | None:
    """The highest excursion, if it is strong, brief and gone at once with no tail."""
    base = np.median(curve.values)
    height = curve.values.max() - base
    if height < TEST_GAS_RISE:
        return None
    share = (curve.values - base) / height
    first, last = runs(share > 0.04)
    main = np.searchsorted(last, share.argmax())
    block = Span(float(curve.times[first[main]]), float(curve.times[last[main]]))
    last_high = curve.times[np.flatnonzero(share[: last[main] + 1] >= 0.5)[-1]]
    ended = last[main] < len(curve) - 1 and block.end - last_high <= max(1.25 * curve.interval, 60)
    whole = containing is None or (block.start <= containing.start and containing.end <= block.end)
    return block if ended and whole and block.end - block.start <= TEST_GAS_SECONDS else None


def may_hide_a_tail(own: Curve, span: Span) -> bool:
    """At a coarse rate a brief burst of gas differs from a test by one raised reading after it, and by nothing else."""
    around = _around(own, span)
    if around.interval < COARSE_SECONDS:
        return False
    rise = around.values - np.median(around.values)
    peak = rise[(around.times >= span.start) & (around.times <= span.end)].max()
    high = np.flatnonzero((rise >= min(peak, peak / 2)) & (around.times <= span.end + around.interval))
    return bool(rise.take(high[-1] + 1, mode="clip") > 0.05 * peak)


def airflow_change(air: Curve, span: Span) -> str:
    """Whether the air "reversed" or "fell" around the episode, which explains real gas. Empty if it did neither."""
    during = air.between(span.start - TRAVEL_SECONDS, span.end)
    known = air.between(span.start - AIR_HISTORY_SECONDS, span.start - TRAVEL_SECONDS)
    if not len(during) or not len(known) or abs(usual := np.median(known.values)) < 0.15:
        return ""
    if (during.values / usual).min() >= FALLEN:
        return ""
    share = np.quantile(during.values / usual, 0.25)  # sustained, unlike an anemometer's own dropout
    if len(within := air.between(span.start, span.end)) >= 3:  # the gas may come as soon as the air changes
        share = min(share, np.median(within.values / usual))
    return "reversed" if share < -0.1 else "fell" if share < FALLEN else ""
