"""One sensor's readings, and the even clock on which all of a zone's are judged."""

from dataclasses import dataclass

import numpy as np

from minesafety.epoch import HOUR, MINUTE, SECOND
from minesafety.fusion.rule import CO, HEAT, SMOKE

TICK = 2 * SECOND
LATENESS = 10 * SECOND  # allowed for a reading to travel
OVER_RANGE = 1e9  # stands for a reading beyond the sensor's scale
# Below these a value is a logger's code for a fault, such as -999. It would drag the baseline down, and raise a fire.
IMPOSSIBLE = {HEAT: -90, SMOKE: -5, CO: -500}


@dataclass(frozen=True)
class Series:
    source: str
    times: np.ndarray  # in order
    values: np.ndarray  # in the source's standard unit; NaN where the sensor was faulty or calibrating
    hold: int  # how long a reading stays current
    step: int  # the usual time between readings; 0 for a sensor that reports changes alone
    spreads: dict[int, float]  # of earlier days, from `baseline.daily_spreads`

    @classmethod
    def of(
        cls,
        source: str,
        times: np.ndarray,
        values: np.ndarray,
        hold: int | None,
        spreads: dict[int, float],
        scale: float = 1,
        offset: float = 0,
    ) -> "Series":
        """`hold` is given only for a sensor that reports changes alone. `scale` and `offset` convert the unit."""
        values = np.where(values >= OVER_RANGE, OVER_RANGE, offset + scale * values)
        values[values < IMPOSSIBLE[source]] = np.nan
        # Where two sources disagree about one moment, the more hazardous value governs.
        times, firsts = np.unique(times, return_index=True)
        values, steps = np.fmax.reduceat(values, firsts), np.diff(times)
        # Not the median: a reading that comes by two ways, stamped a moment apart, makes half the steps tiny.
        step = min(int(np.quantile(steps, 0.6)), HOUR) if len(steps) and not hold else 0
        return cls(source, times, values, (hold or int(1.75 * step)) + LATENESS, step, spreads)

    def is_dead(self, time: int, delay: int = 0) -> bool:
        """The readings of the last `delay` milliseconds may still be on their way."""
        time = int(self.times[self.times <= time].max(initial=time - delay)) if delay else time
        return bool(np.isnan(self.on(np.array([time]), self.values)[0]))

    def on(self, ticks: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Of `values`, one for each reading: the highest since the tick before, or else the one still current."""
        if not len(self.times):
            return np.full(len(ticks), np.nan)
        latest = np.searchsorted(self.times, ticks, "right") - 1
        is_current = (latest >= 0) & (ticks - self.times[latest] <= self.hold)
        held = np.where(is_current, values[latest], np.nan)
        slots = -((ticks[0] - self.times) // TICK)
        within = (slots >= 0) & (slots < len(ticks))
        np.fmax.at(held, slots[within], values[within])
        return held


def ticks_between(start: int, end: int) -> np.ndarray:
    """From a whole minute, to the first tick that takes in a reading at `end`."""
    return np.arange(start // MINUTE * MINUTE, end + TICK, TICK)


def rolling_least(values: np.ndarray, count: int) -> np.ndarray:
    """The least of each value and the `count - 1` before it, passing over NaN."""
    least, covered = values.copy(), 1
    while covered < count:
        shift = min(covered, count - covered)
        least[shift:] = np.fmin(least[shift:], least[:-shift])
        covered += shift
    return least


def rolling_share(flags: np.ndarray, count: int) -> np.ndarray:
    totals = np.cumsum(flags)
    totals[count:] -= totals[:-count].copy()
    return totals / count


def rolling_mean(values: np.ndarray, count: int) -> np.ndarray:
    known = ~np.isnan(values)
    shares = rolling_share(known, count)
    return rolling_share(np.where(known, values, 0), count) / np.where(shares > 0, shares, np.nan)
