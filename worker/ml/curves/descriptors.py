"""What resampling throws away: how high, how long and how fast, in the curve's own units and in seconds."""

import numpy as np

from worker.ml.curves.curve import Curve, runs
from worker.ml.curves.resample import excursion
from worker.ml.curves.statistics import compressed, seven_statistics

HEIGHTS = (0.1, 0.25, 0.5, 0.75, 0.9)  # shares of the rise from baseline to peak
QUANTILES = (0, 0.05, 0.25, 0.5, 0.75, 0.95)


def describe(curve: Curve) -> np.ndarray:
    if len(curve) < 3:
        grid = np.linspace(curve.times[0], curve.times[0] + (curve.duration or 1.0), 3)
        curve = Curve(grid, np.interp(grid, curve.times, curve.values))
    values, edge = curve.values, max(len(curve) // 20, 1)
    before, after = values[:edge].mean(), values[-edge:].mean()
    base = min(np.quantile(values, 0.2), before)
    rise = max(values.max() - base, 1e-9)
    share = (values - base) / rise
    slopes = np.diff(values) / np.diff(curve.times)
    sizes = [*seven_statistics(curve), *np.quantile(values, QUANTILES), before, after, rise]
    sizes += [slopes.max(), -slopes.min(), np.median(np.abs(np.diff(values, 2)))]
    peak = int(values.argmax())
    proportions = [(after - before) / rise, share[: peak + 1].min(), share[peak:].min(), share.mean()]
    proportions += [values[: peak + 1].min() / max(abs(before), 1e-9), values[peak:].min() / max(abs(before), 1e-9)]
    proportions += [(curve.times[peak] - curve.times[0]) / curve.duration]
    return np.concatenate(
        [
            compressed(np.array(sizes)),
            np.log([curve.duration, curve.interval, len(curve)]),
            np.arcsinh(proportions),
            _flanks(share),
            _crossings(Curve(curve.times, share)),
            _texture(excursion(Curve(curve.times, share)).values),
        ]
    )


def _flanks(shape: np.ndarray) -> np.ndarray:
    """The readings just before and after the main pulse. At a coarse rate they are all that shows a tail."""
    first, last = runs(shape >= min(0.5, shape.max()))
    main = np.searchsorted(last, shape.argmax())
    base = np.median(shape.take(first[main] - np.arange(2, 7), mode="clip"))
    beside = shape.take([first[main] - 1, *(last[main] + np.arange(1, 5))], mode="clip") - base
    return np.arcsinh(np.append(beside, -np.diff(beside[1:])) / 0.02)


def _crossings(shape: Curve) -> np.ndarray:
    """At each height: time above it, pulses, and how long the climb from it and the fall back to it take."""
    weights, tick = np.gradient(shape.times), shape.interval / 4
    rows = []
    for height in HEIGHTS:
        above = shape.values >= min(height, shape.values.max())
        first, last = runs(above)
        main = np.searchsorted(last, shape.values.argmax())
        up, down = _crossed(shape, first[main], -1, height), _crossed(shape, last[main], 1, height)
        rows.append((weights[above].sum(), len(first), shape.times[last[-1]] - shape.times[first[0]], up, down))
    total, pulses, span, ups, downs = np.array(rows).T
    width = np.log(downs - ups + tick)
    climb, fall = np.log(ups[-1] - ups[:-1] + tick), np.log(downs[:-1] - downs[-1] + tick)
    times = [np.log(total), np.log(span + tick), width, climb, fall]
    ratios = [climb - fall, np.diff(width), np.diff(np.log(total)), climb - width[1], fall - width[1]]
    return np.concatenate([*times, *ratios, np.log(pulses), np.log(total / shape.duration)])


def _crossed(shape: Curve, inside: int, direction: int, height: float) -> float:
    """When the line from a reading above `height` to its neighbour below meets that height."""
    outside = inside + direction
    if not 0 <= outside < len(shape):
        return float(shape.times[inside])
    return float(np.interp(height, shape.values[[outside, inside]], shape.times[[outside, inside]]))


def _texture(shape: np.ndarray) -> np.ndarray:
    """Steps, reversals and flatness within the excursion."""
    steps = np.diff(shape)
    upper = np.abs(steps[np.minimum(shape[1:], shape[:-1]) > 0.4])
    sizes = [steps.max(), -steps.min(), np.abs(steps).sum(), np.median(upper) if len(upper) else 1.0]
    sizes += [upper.sum(), np.abs(np.diff(steps, prepend=0)).sum(), np.sort(np.abs(steps))[-3:].sum()]
    moment = np.clip(shape, 0, None) + 1e-9
    centre = np.linspace(0, 1, len(shape)) @ moment / moment.sum()
    shares = [(steps > 0).mean(), (steps < 0).mean(), (steps == 0).mean(), centre, shape.argmax() / len(shape)]
    return np.concatenate([compressed(np.array(sizes)), shares])
