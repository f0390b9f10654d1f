"""A health score against a machine's own normal, learnt from healthy running alone. It is not a probability.

Each sensor is watched in two ways: its level against its usual range, and its surprise, which is what is left of
a reading once the recent past and the other sensors have explained all that they usually do.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from minesafety.refusal import Refusal
from worker.ml.faults.conditions import FURTHEST, covariance, fill, moments
from worker.ml.faults.data import Driver

FORMAT = 1
FEWEST_STEPS, MOST_STEPS = 60, 5000
MOST_CHANNELS = 200
NOW, SHORT, LONG = 4, 20, 120  # steps
LOOK_BACK = LONG + SHORT + NOW
SETTLING = 2  # steps after a start or a gap, which have no past to be predicted from
FOLDS, RIDGE, SHRINKAGE = 5, 5.0, 0.03

# The limits of normal.
LEVEL = 5.1  # standard deviations of the smoothed level
WANDER = 24  # how much more room a sensor gets if all of its variation is slow, so that its range is barely known
FAR = 24  # standard deviations of its readings, which is too far for any sensor
BURST = 51  # the variance of surprise over SHORT steps, where 1 is usual
UNREST = 18.4  # the same over LONG steps, above the usual
BIAS = 1.11  # the mean surprise over LONG steps
MOST_SURPRISE = 12  # so that one spike does not fill a long window
LINGER = 2  # a long window counts for at most this many times a short one, so the score recovers with the machine

STOPPED_SHARE = 0.25  # of the usual running current, speed, power or flow


@dataclass(frozen=True)
class Health:
    """A row for each step, NaN where the machine was stopped or silent."""

    ratios: np.ndarray  # (step, channel): 1 is the edge of normal
    shifts: np.ndarray  # (step, channel), in standard deviations of healthy running

    @property
    def ratio(self) -> np.ndarray:
        return np.fmax.reduce(self.ratios, axis=1)

    @property
    def score(self) -> np.ndarray:
        """100 is as usual, 50 the edge of normal, and 0 far beyond it."""
        return 100 / (1 + self.ratio**4)

    def drivers(self, channels: tuple[str, ...] | list[str], step: int = -1) -> list[Driver]:
        """The sensors that are at least half as far out as the worst, and halfway to the edge of normal."""
        ratios = np.nan_to_num(self.ratios[step])
        blame = np.where(ratios >= max(1, ratios.max()) / 2, ratios**2, 0)
        order = [each for each in np.argsort(-blame) if blame[each]]
        return [
            Driver(channels[each], float(blame[each] / blame.sum()), float(self.shifts[step, each])) for each in order
        ]


@dataclass(frozen=True)
class Normal:
    centre: np.ndarray  # NaN for a sensor that had too few readings to learn from
    scale: np.ndarray
    precision: np.ndarray  # (channel, channel), to estimate a silent sensor from the others
    room: np.ndarray  # for the level, in units of `scale`
    forecast: np.ndarray  # (3 × channel, channel): each reading from the recent past
    contrast: np.ndarray  # (channel, channel): surprise from the forecast's errors
    limits: np.ndarray  # (3, channel): of burst, unrest and bias

    def state(self) -> dict[str, Any]:
        arrays = {field.name: getattr(self, field.name).astype(object) for field in fields(self)}
        for values in arrays.values():
            values[values != values] = None  # JSON has no NaN
        return {"format": FORMAT} | {name: values.tolist() for name, values in arrays.items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Normal":
        if state["format"] != FORMAT:
            raise Refusal("This machine's normal was learnt by a later release of minesafety. Update this one.")
        return cls(*(np.array(state[field.name], float) for field in fields(cls)))

    def judge(self, signals: np.ndarray, running: np.ndarray | None = None) -> Health:
        """Each step is judged on what came before it. `signals` has the columns that the normal was learnt from."""
        rows = _running_rows(signals, running)
        ratios, shifts = np.full((2, *signals.shape), np.nan)
        if len(rows):
            standard = _standardise(signals[rows], self.centre, self.scale)
            shifts[rows] = _trailing(standard, SHORT) / SHORT
            heard = _trailing(~np.isnan(standard), NOW) > 0
            ratios[rows] = np.where(heard, self._parts(standard, rows).max(0), np.nan)
        return Health(ratios, shifts)

    def _parts(self, standard: np.ndarray, rows: np.ndarray) -> np.ndarray:
        known = ~np.isnan(standard)
        now, lately = (
            np.abs(_trailing(standard, each)) / np.maximum(_trailing(known, each), NOW) for each in (NOW, SHORT)
        )
        level = np.minimum(lately, 1.5 * now) / self.room
        values = _whole(standard, self.precision)
        surprise = ((values - _past(values) @ self.forecast) * known) @ self.contrast
        surprise = surprise.clip(-MOST_SURPRISE, MOST_SURPRISE) * known * _settled(rows)[:, None]
        burst = _trailing(surprise**2, SHORT).clip(0) / SHORT
        unrest = np.minimum(_trailing(surprise**2 - 1, LONG) / LONG, LINGER * burst).clip(0)
        bias = np.minimum(np.abs(_trailing(surprise, LONG)) / LONG, LINGER * np.sqrt(burst) / 3)
        return np.array(
            [level, np.sqrt(burst / self.limits[0]), np.sqrt(unrest / self.limits[1]), bias / self.limits[2]]
        )


def fit_normal(signals: np.ndarray, running: np.ndarray | None = None) -> Normal:
    """From (step, channel) of healthy running, evenly spaced, with NaN for what is missing."""
    rows = _running_rows(signals, running)[-MOST_STEPS:]
    enough = np.isfinite(signals[rows]).sum(0) >= FEWEST_STEPS
    if not enough.any():
        most = np.isfinite(signals[rows]).sum(0).max(initial=0)
        raise Refusal(f"Learning a machine's normal needs {FEWEST_STEPS} steps of running, and there are {most}.")
    if signals.shape[1] > MOST_CHANNELS:
        raise Refusal(f"A health score takes at most {MOST_CHANNELS} sensors, and there are {signals.shape[1]}.")
    centre, scale = moments(np.where(enough & np.isfinite(signals[rows]), signals[rows], np.nan))
    # A sensor that never moved has no spread to go by, so it may move by some parts in a hundred.
    scale = np.where(scale > 1e-9 * np.abs(centre), scale, np.fmax(0.05 * np.abs(centre), 1e-3))
    standard = _standardise(signals[rows], centre, scale)
    precision = np.linalg.inv(covariance(standard))
    values, trusted = _whole(standard, precision), _settled(rows)
    trusted = trusted if trusted.sum() >= FEWEST_STEPS / 2 else np.ones(len(rows), bool)
    return Normal(centre, scale, precision, _room(values), *_learn_surprise(_past(values)[trusted], values[trusted]))


def stop_level(drive: np.ndarray) -> float | None:
    """Below this current, speed, power or flow the machine is stopped. None if it has never been seen to run."""
    known = drive[np.isfinite(drive)]
    if not len(known) or (high := np.quantile(known, 0.99)) <= 0:
        return None
    return float(STOPPED_SHARE * np.median(known[known > STOPPED_SHARE * high]))


def _room(values: np.ndarray) -> np.ndarray:
    span = max(NOW, len(values) // 25)
    smooth, slow = (_trailing(values, each)[each:].std(0) / each for each in (SHORT, span))
    smooth = np.where(values.any(0), smooth, 1)
    return np.minimum(LEVEL * (0.1 + smooth) * (1 + WANDER * slow**4), FAR)


def _learn_surprise(past: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its size and limits come from stretches that the forecast had not seen, as all later running will be."""
    unseen = np.zeros_like(values)
    for held in np.array_split(np.arange(len(values)), FOLDS):
        forecast, contrast = _regress(np.delete(past, held, 0), np.delete(values, held, 0))
        unseen[held] = (values[held] - past[held] @ forecast) @ contrast
    size = np.sqrt(np.mean(unseen**2, axis=0)).clip(1)
    unseen = (unseen / size).clip(-MOST_SURPRISE, MOST_SURPRISE)
    # Surprise that comes in spells, where pure noise would give 1, earns wider limits.
    span = 30
    spells = (_trailing(unseen**2 - 1, span).std(0) / np.sqrt(2 * span)).clip(1)
    leaning = np.sqrt(np.mean(_trailing(unseen, span) ** 2, axis=0) / span).clip(1)
    forecast, contrast = _regress(past, values)
    return forecast, contrast / size, np.array([np.full(len(size), BURST), UNREST * spells, BIAS * leaning])


def _regress(past: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    forecast = np.linalg.solve(past.T @ past + RIDGE * np.eye(past.shape[1]), past.T @ values)
    errors = values - past @ forecast
    spread = np.where(values.any(0), errors.std(0).clip(1e-3), 1)
    errors = errors / spread
    precision = np.linalg.inv(errors.T @ errors / len(errors) + np.diag(SHRINKAGE + ~values.any(0)))
    return forecast, precision / np.sqrt(precision.diagonal()) / spread[:, None]


def _running_rows(signals: np.ndarray, running: np.ndarray | None) -> np.ndarray:
    return np.flatnonzero(np.isfinite(signals).any(1) & (True if running is None else running))


def _standardise(signals: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(signals), (signals - centre) / scale, np.nan).clip(-FURTHEST, FURTHEST)


def _settled(rows: np.ndarray) -> np.ndarray:
    """Steps that follow straight on from others. The rest are judged by level alone."""
    return np.concatenate([np.zeros(SETTLING, bool), rows[SETTLING:] - rows[:-SETTLING] == SETTLING])[: len(rows)]


def _whole(standard: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """A missing reading is the one before it for a few steps, and then what the other sensors imply."""
    steps = np.arange(len(standard))[:, None]
    latest = np.maximum.accumulate(np.where(np.isnan(standard), 0, steps))
    carried = np.where(steps - latest < NOW, np.take_along_axis(standard, latest, 0), np.nan)
    return np.nan_to_num(fill(carried, precision))


def _past(values: np.ndarray) -> np.ndarray:
    before = np.vstack([values[:1], values[:-1]])
    recent = _trailing(before, SHORT) / np.minimum(np.arange(1, len(values) + 1), SHORT)[:, None]
    return np.hstack([before, np.vstack([before[:1], before[:-1]]), recent])


def _trailing(values: np.ndarray, steps: int) -> np.ndarray:
    """The sum of the newest `steps` rows at each row, without NaN."""
    sums = np.nancumsum(values, axis=0, dtype=float)
    sums[steps:] -= sums[:-steps].copy()
    return sums
