"""Simulated methane curves of the paper's seven classes. A score on them says nothing about a mine.

Each shape follows the physics of its cause: mixing in an airway, the sensor's response, test gas from a bottle.
Times are in seconds from the onset and concentrations in % by volume.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from worker.ml.curves.curve import SENSOR_CAUSES, Curve

MINUTE = 60.0
FLUSH = 60.0  # the least time constant of a tail, which is the airway's volume over its airflow
STEPS = 3000
Shape = Callable[[np.ndarray, float, Generator], np.ndarray]


def spread(rng: Generator, low: float, high: float) -> float:
    """A draw that is even on a log scale."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _pulse(times: np.ndarray, rise: float, decay: float) -> np.ndarray:
    return np.clip(times / rise, 0, 1) * np.exp(-np.clip(times - rise, 0, None) / decay)


def _lagged(values: np.ndarray, times: np.ndarray, seconds: float) -> np.ndarray:
    """A first-order lag, which is both a mixed volume and a sensor head."""
    keep = np.exp(-(times[1] - times[0]) / seconds)
    return lfilter([1 - keep], [1, -keep], values - values[0]) + values[0]


def _wander(times: np.ndarray, seconds: float, rng: Generator) -> np.ndarray:
    noise = _lagged(np.append(0, rng.normal(size=len(times) - 1)), times, seconds)
    return (noise - noise.mean()) / noise.std()


def _normal(times: np.ndarray, length: float, rng: Generator) -> np.ndarray:
    """Waves that follow the shearer."""
    waves = np.sin(np.pi * times / spread(rng, 8 * MINUTE, 70 * MINUTE) + rng.uniform(0, np.pi)) ** 2
    uneven = rng.random()
    swell = np.exp(0.5 * _lagged(_wander(times, spread(rng, 5, 40) * MINUTE, rng), times, MINUTE))
    return (1 - uneven) * waves * np.exp(0.25 * _wander(times, length / 6, rng)) + uneven * swell / 2


def _outburst(times: np.ndarray, length: float, rng: Generator) -> np.ndarray:
    """Steep pulses, usually several, and a long tail."""
    starts = np.append(0, rng.uniform(0.1, 0.65, rng.choice(5, p=[0.12, 0.3, 0.28, 0.2, 0.1])) * length)
    decay = max(length * rng.uniform(0.1, 0.28), FLUSH)
    return np.sum([rng.uniform(0.4, 1) * _pulse(times - at, spread(rng, 15, 120), decay) for at in starts], axis=0)


def _reversal(times: np.ndarray, length: float, rng: Generator) -> np.ndarray:
    """A broad hump while the air runs backwards, and a second transient when it is restored."""
    hump = _lagged(((times > 0) & (times < 0.75 * length)).astype(float), times, length * rng.uniform(0.04, 0.14))
    hump = _lagged(hump, times, length * rng.uniform(0.01, 0.08)) * (1 - rng.uniform(0, 0.5) * times / length)
    restored = rng.uniform(0, 0.6) * _pulse(times - 0.8 * length, rng.uniform(2, 10) * MINUTE, 0.05 * length)
    return hump * (1 + 0.04 * _wander(times, length / 15, rng)) + restored


def _stoppage(times: np.ndarray, length: float, rng: Generator) -> np.ndarray:
    """A near-linear climb, flushed out when the fan restarts."""
    restart = length * rng.uniform(0.65, 0.92)
    climb = 1 - np.exp(-np.clip(times, 0, restart) / (restart * spread(rng, 0.4, 6)))
    return climb * np.exp(-np.clip(times - restart, 0, None) / ((length - restart) / 3))


def _roof_fall(times: np.ndarray, length: float, rng: Generator) -> np.ndarray:
    """An abrupt jump and an uneven decay, sometimes to a higher baseline."""
    jump = _pulse(times, spread(rng, 3, 30), max(length * rng.uniform(0.2, 0.45), FLUSH))
    uneven = np.exp(rng.uniform(0.03, 0.14) * _wander(times, length / 15, rng))
    return jump * uneven + (times > 0) * rng.uniform(0.03, 0.25) * (rng.random() < 0.6)


def _calibration(times: np.ndarray, length: float, rng: Generator) -> np.ndarray:
    """Test gas in one or more plateaus, which may step or overshoot."""
    count = int(rng.choice([1, 2, 3], p=[0.65, 0.25, 0.1])) if length > 3 * MINUTE else 1
    gas = np.zeros_like(times)
    for start in np.arange(count) * length / count:
        hold = length / count * (rng.uniform(0.45, 0.8) if count > 1 else 1)
        on = (times >= start) & (times < start + hold)
        step = np.where(times < start + hold * rng.uniform(0.2, 0.6), rng.choice([1, 1, rng.uniform(0.4, 0.8)]), 1)
        overshoot = rng.choice([0, rng.uniform(0, 0.4)]) * _pulse(times - start, 1, hold / 5)
        gas += on * (step + overshoot) * rng.uniform(0.85, 1)
    return gas


def _impact(times: np.ndarray, length: float, rng: Generator) -> np.ndarray:
    """A block or a burst of spikes, faster than any sensor head can respond."""
    if rng.random() < 0.7:
        return ((times >= 0) & (times <= length)).astype(float)
    starts = np.append(0, rng.uniform(0, length, rng.integers(1, 4)))
    return np.max([rng.uniform(0.4, 1) * (np.abs(times - at) <= length / 10 + 0.5) for at in starts], axis=0)


# The shape, its length in seconds and its height in % above the background.
CAUSES: dict[str, tuple[Shape, tuple[float, float], tuple[float, float]]] = {
    "normal": (_normal, (20 * MINUTE, 180 * MINUTE), (0.08, 0.7)),
    "drilling_outburst": (_outburst, (4 * MINUTE, 40 * MINUTE), (0.8, 5)),
    "reverse_wind_drill": (_reversal, (80 * MINUTE, 300 * MINUTE), (0.45, 1.6)),
    "local_wind_stoppage": (_stoppage, (10 * MINUTE, 180 * MINUTE), (0.6, 3.5)),
    "roof_collapse": (_roof_fall, (3 * MINUTE, 35 * MINUTE), (0.7, 3.5)),
    "irregular_calibration": (_calibration, (1 * MINUTE, 9 * MINUTE), (1.0, 3.0)),
    "sensor_impact": (_impact, (3, 70), (1.0, 15)),
}


def event(label: str, rng: Generator, context: float = 0) -> tuple[Curve, float]:
    """What a cause adds to the background, finely sampled, and its length; at least `context` seconds surround it."""
    shape, lengths, heights = CAUSES[label]
    length = spread(rng, *lengths)
    before = max(context, length * spread(rng, 0.1, 2), rng.uniform(0.5, 4) * MINUTE)
    after = max(context, length * spread(rng, 0.1, 2), rng.uniform(0.5, 4) * MINUTE)
    times = np.linspace(-before, length + after, STEPS)
    added = shape(times, length, rng)
    if label != "sensor_impact":
        added = _lagged(added, times, rng.uniform(4, 14))  # a head reaches 90% in 10 to 30 s
    return Curve(times, added * spread(rng, *heights) / added.max()), length


def simulate(label: str, rng: Generator, interval: float | None = None, context: float = 0) -> Curve:
    """One curve as a monitoring system would log it, every `interval` seconds or at a rate that suits the event."""
    added, length = event(label, rng, context)
    times = added.times
    background = spread(rng, 0.03, 0.45) * np.exp(spread(rng, 0.02, 0.2) * _wander(times, 10 * MINUTE, rng))
    if rng.random() < 0.35:  # the shearer is cutting meanwhile
        waves = _normal(times, length, rng)
        background += rng.uniform(0.05, 0.4) * waves / waves.max()
    if label == "irregular_calibration" and rng.random() < 0.4:  # zero air comes first in a proper test
        background *= 1 - _lagged(((times > -rng.uniform(20, 90)) & (times < length)).astype(float), times, 8)
    if label == "sensor_impact" and rng.random() < 0.25:  # a knock can leave a dropout
        background *= (times < 0) | (times > length + spread(rng, 5, 120))
    level = background + added.values
    if label not in SENSOR_CAUSES:  # real gas arrives in eddies
        level *= 1 + spread(rng, 0.004, 0.05) * _wander(times, spread(rng, 5, 60), rng)
    interval = interval or float(np.clip(added.duration / spread(rng, 32, 450), 1, 5 * MINUTE))
    return _logged(Curve(times, level), interval, rng)


def _logged(true: Curve, interval: float, rng: Generator) -> Curve:
    """Spot readings or means, unevenly spaced, with noise, gaps and a resolution of 0.01%."""
    count = int(true.duration / interval) + 3
    times = np.cumsum(interval * (1 + rng.choice([0, 0.5]) * rng.uniform(-1, 1, count)))
    times += true.times[0] - times[0]
    peak = true.times[true.values.argmax()]
    if rng.random() < 0.5:  # an event that spot readings miss altogether would never become an episode
        times += peak - times[np.abs(times - peak).argmin()]
        values = np.interp(times, true.times, true.values)
    else:
        area = np.cumsum(true.values) * true.interval
        start = np.clip(times - interval, true.times[0], true.times[-1] - interval)
        values = (np.interp(start + interval, true.times, area) - np.interp(start, true.times, area)) / interval
    noisy = np.round(np.clip(values + rng.normal(0, spread(rng, 0.002, 0.03), count), 0, None), 2)
    lost = np.zeros(count, bool)
    if rng.random() < 0.25:  # the link drops for a while
        lost[rng.integers(1, count) :][: count // 10] = True
    kept = ~lost | (noisy == noisy.max())
    return Curve(times[kept] - times[0], noisy[kept])


def simulated_set(count: int, seed: int) -> tuple[list[Curve], list[str]]:
    """`count` curves, with the seven classes in turn."""
    rng = np.random.default_rng(seed)
    labels = [list(CAUSES)[index % len(CAUSES)] for index in range(count)]
    return [simulate(label, rng) for label in labels], labels
