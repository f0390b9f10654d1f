"""What each sensor says for a fire, tick by tick."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from minesafety.epoch import HOUR, MINUTE, SECOND
from minesafety.fusion.baseline import Memory, baseline, usual_swing
from minesafety.fusion.rule import CO, HEAT, PAPER, SMOKE, Rule
from minesafety.fusion.series import OVER_RANGE, TICK, Series, rolling_least, rolling_mean, rolling_share

# Air temperature follows the weather and the plant, so its baseline must move faster than that of a gas.
MEMORIES = {HEAT: Memory(10, 60), SMOKE: Memory(60, 240), CO: Memory(60, 240)}
WARM_UP = 6 * HOUR  # of earlier readings, which outlasts every memory
GLITCH = 4 * SECOND
UNBROKEN = 30 * SECOND
WIDTH = 0.5  # σ of the membership, in needed rises
FAINTEST = 0.1  # a smaller membership is no evidence
# Exhaust and dust pass within these times, and the fumes of a shot have begun to thin.
LASTING = {SMOKE: 3 * MINUTE, CO: 10 * MINUTE}
STEEP, HOT = 2, 5  # needed rises of temperature, within a minute or in all, that only a fire explains


class Evidence(NamedTuple):
    """One source's arrays."""

    strength: np.ndarray  # its membership of "fire"; 0 while it is normal
    alone: np.ndarray  # the same where it needs no second source, and elsewhere 0
    over: np.ndarray  # beyond its limit
    alive: np.ndarray

    def at(self, tick: int) -> "Evidence":
        return Evidence(*(values[[tick]] for values in self))


def membership(x: Any, centre: Any, width: Any) -> np.ndarray:
    """Equation 8."""
    return 1 - np.exp(-((np.fmax(x - centre, 0) / width) ** 2))


def strongest(evidence: Iterable[Evidence]) -> Evidence:
    return Evidence(*(np.max(arrays, axis=0) for arrays in zip(*evidence, strict=True)))


def zone_evidence(inputs: Iterable[Series], ticks: np.ndarray, rule: Rule) -> dict[str, Evidence]:
    """By source. Of several sensors of one kind, the one that says most counts."""
    found: dict[str, Evidence] = {}
    for series in inputs:
        evidence = sensor_evidence(series, ticks, rule)
        found[series.source] = strongest([evidence, found.get(series.source, evidence)])
    return found


def sensor_evidence(series: Series, ticks: np.ndarray, rule: Rule) -> Evidence:
    values = series.on(ticks, series.values)
    alive = ~np.isnan(values)
    if rule.name == PAPER:
        over = values >= rule.limits[series.source]
        said: tuple[np.ndarray, np.ndarray, np.ndarray] = (1.0 * over, 1.0 * over, over)
    else:
        said = _by_rise(series, ticks, values, rule)
    if not any(array.any() for array in said):
        return Evidence(*said, alive)
    # A fire destroys sensors, so a dead one goes on saying what it said last.
    last_alive = np.maximum.accumulate(np.where(alive, np.arange(len(ticks)), 0))
    strength, alone, over = (array[last_alive] for array in said)
    return Evidence(strength, alone, over, alive)


def _by_rise(
    series: Series, ticks: np.ndarray, values: np.ndarray, rule: Rule
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    source, nothing = series.source, (np.zeros(len(ticks)), np.zeros(len(ticks)), np.zeros(len(ticks), bool))
    lowest, highest = np.fmin.reduce(series.values, initial=np.inf), np.fmax.reduce(series.values, initial=-np.inf)
    # The two early returns only spare work: the baseline never leaves the range of the values.
    is_under = source == HEAT or highest < rule.limits[source]
    if is_under and highest - lowest <= rule.rises[source]:
        return nothing
    usual, margin = baseline(values, rule.rises[source], MEMORIES[source])
    needed = np.maximum(rule.rises[source], margin)
    if source != HEAT:
        needed = np.maximum(needed, usual_swing(series.spreads, ticks))
    level = series.on(ticks, rolling_least(series.values, _readings_to_agree(series.step)))
    rises = (level - usual) / needed
    if is_under and not (rises > 1).any():
        return nothing
    strength = membership(rises, 1, WIDTH)
    strength[strength < FAINTEST] = 0
    if source == HEAT:  # no limit counts here, as 30 °C is ordinary air in a deep mine
        is_steep = level - rolling_least(level, MINUTE // TICK + 1) >= STEEP * needed
        return strength, strength * (is_steep | (rises >= HOT)), np.zeros(len(ticks), bool)
    over = level - margin >= rule.limits[source]
    # Until its noise is known, staying over the limit stands in for clearing it: a fire may be there from the start.
    over |= np.isnan(margin) & (rolling_share(level >= rule.limits[source], UNBROKEN // TICK) == 1)
    has_lasted = rolling_share(rises > 1, LASTING[source] // TICK) >= 0.9
    return np.maximum(strength, over), strength * (has_lasted & ~_is_fading(values, usual)), over


def _readings_to_agree(step: int) -> int:
    """Two at least, unless that would mean waiting more than a minute."""
    return max(2, GLITCH // step + 1) if 0 < step <= MINUTE else 1


def _is_fading(values: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Whether the last minute's mean is below the highest of the last five minutes. A young fire only grows."""
    mean = rolling_mean(np.where(values < OVER_RANGE, values - usual, np.nan), MINUTE // TICK)
    return (mean < 0.97 * -rolling_least(-mean, 5 * MINUTE // TICK)) & (values < OVER_RANGE)
