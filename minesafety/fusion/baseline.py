"""What is usual for one sensor: a level that stands still during a rise, its noise, and the swings of a working day."""

import math
from typing import NamedTuple

import numpy as np

from minesafety.epoch import DAY, MINUTE
from minesafety.fusion.series import OVER_RANGE, TICK

PER_MINUTE = MINUTE // TICK
LEARNING_MINUTES = 3
NOISE_MINUTES = 60
NOISE_MARGIN = 3  # mean deviations by which a rise must clear the noise
FREEZES_AT = 0.5  # of the rise that is abnormal
HABIT_DAYS = 7


class Memory(NamedTuple):
    """In minutes."""

    follows: int  # the time constant of the baseline
    frozen_for: int  # after which a level that has stayed up is the new usual one


def baseline(values: np.ndarray, rise: float, memory: Memory) -> tuple[np.ndarray, np.ndarray]:
    """The usual level and the margin for noise at each tick, from earlier minutes alone. NaN while still learning."""
    level = noise = 0.0
    seen = frozen = 0
    known = []
    for mean, jitter in zip(*_by_minute(values), strict=True):
        known.append((level, NOISE_MARGIN * noise) if seen >= LEARNING_MINUTES else (math.nan, math.nan))
        if math.isnan(mean):
            continue
        seen += 1
        if seen <= LEARNING_MINUTES:
            level, noise = level + (mean - level) / seen, noise + (jitter - noise) / seen
            continue
        needed = max(rise, NOISE_MARGIN * noise)
        # One wild reading must not deafen the sensor, so a minute counts for no more than the needed rise.
        noise += (min(jitter, needed) - noise) / min(seen, NOISE_MINUTES)
        if mean - level <= FREEZES_AT * needed:
            level, frozen = level + (mean - level) / memory.follows, 0
        elif (frozen := frozen + 1) > memory.frozen_for:
            level, frozen = mean, 0
    levels, margins = np.repeat(np.array(known).T, PER_MINUTE, axis=1)[:, : len(values)]
    return levels, margins


def daily_spreads(times: np.ndarray, values: np.ndarray) -> dict[int, float]:
    """By day since 1970: from its quiet level to the level that it reached for a quarter of an hour in all."""
    known = values < OVER_RANGE
    days, starts = np.unique(times[known] // DAY, return_index=True)
    parts = zip(days.tolist(), np.split(values[known], starts[1:]), strict=False)
    return {day: float(np.ptp(np.quantile(part, [0.1, 0.99]))) for day, part in parts}


def usual_swing(spreads: dict[int, float], ticks: np.ndarray) -> np.ndarray:
    """The second widest spread of the week before: cutting and diesels come again and again, and a fire does not."""
    days = ticks // DAY
    weeks = (range(day - HABIT_DAYS, day) for day in range(days[0], days[-1] + 1))
    return np.array([sorted(spreads.get(day, 0.0) for day in week)[-2] for week in weeks])[days - days[0]]


def _by_minute(values: np.ndarray) -> tuple[list[float], list[float]]:
    """Each minute's mean, and its mean distance from the mean before, which a slow climb hardly adds to."""
    rows = np.append(values, np.full(-len(values) % PER_MINUTE, np.nan)).reshape(-1, PER_MINUTE)
    known = rows < OVER_RANGE
    with np.errstate(invalid="ignore"):
        means = rows.sum(1, where=known) / known.sum(1)
        before = np.r_[np.nan, means[:-1]]
        jitters = np.abs(rows - np.where(np.isnan(before), means, before)[:, None]).sum(1, where=known) / known.sum(1)
    return means.tolist(), jitters.tolist()
