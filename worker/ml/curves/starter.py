"""Simulated training curves for the first day, cut as level one cuts them, at intervals from 1 s to 5 minutes."""

from collections import Counter

import numpy as np
from numpy.random import Generator

from worker.ml.curves.curve import GAS_CAUSES, Curve
from worker.ml.curves.episodes import LEAST_MARGIN, Span, cut
from worker.ml.curves.simulator import CAUSES, simulate, spread

VISIBLE_RISE = 0.35  # % CH4: a brief event can all but vanish from five-minute means
# At a coarse rate these are a few readings each, and tell gas from fault, so they get most of the examples.
BRIEF = ("drilling_outburst", "roof_collapse", "irregular_calibration", "sensor_impact")
ENOUGH = 80
FULL_SCALE = 4.0  # of a catalytic head


def starter_set(count: int, seed: int) -> tuple[list[Curve], list[str]]:
    rng = np.random.default_rng(seed)
    turns = [*CAUSES, *BRIEF]
    labels = [turns[index % len(turns)] for index in range(count)]
    return [simulated_episode(label, rng) for label in labels], labels


def stand_ins(counts: Counter) -> tuple[list[Curve], list[str]]:
    """Simulated curves that top up each class of which a mine has labelled few."""
    rng = np.random.default_rng(0)
    labels = [label for label in CAUSES for _ in range(ENOUGH - counts[label])]
    return [simulated_episode(label, rng) for label in labels], labels


def simulated_episode(label: str, rng: Generator) -> Curve:
    """Mostly as level one cuts it, and sometimes whole as people export curves."""
    interval = spread(rng, 1, 300) if rng.random() < (0.45 if label in BRIEF else 0.7) else None
    if interval is None and rng.random() < 0.2:
        return simulate(label, rng)
    interval = interval or float(rng.choice([60, 120, 120, 300]))
    while True:
        curve = simulate(label, rng, interval, LEAST_MARGIN)
        base, peak = np.quantile(curve.values, 0.1), curve.values.max()
        if label == "normal" or peak - base >= VISIBLE_RISE:
            break
    over = curve.times[curve.values >= base + rng.uniform(0.2, 0.97) * (peak - base)]
    if label in GAS_CAUSES and rng.random() < 0.3:
        curve = Curve(curve.times, np.minimum(curve.values, FULL_SCALE))
    curve = cut(curve, Span(over[0], over[-1]))
    if rng.random() < 0.1:  # a live episode that is not over yet
        curve = curve.between(curve.times[0], rng.uniform(over[0], curve.times[-1]))
    return curve
