"""Signals as departures from healthy running in the same operating condition."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.vq import vq
from scipy.linalg import eigh

MOST_CONDITIONS = 10
ELBOW = 6.0  # one more centre must shrink the scatter this many times; splitting a smooth range gives at most 4
TELLING = 0.05  # a channel names the condition if less than this share of its variance lies within conditions
FEWEST_IN_CONDITION = 20
SHRINKAGE = 0.02
MOST_AXES = 6
CLEAR_OF_NOISE = 1.5  # the variance of drift along an axis, where that of one healthy reading is 1
FURTHEST = 1e3  # standard deviations; beyond it a reading says no more, and would swamp the running sums


@dataclass(frozen=True)
class Conditions:
    """Speed or load settings that the machine steps between. One that has none has a single condition."""

    centres: np.ndarray  # (condition, channel)
    scales: np.ndarray  # (condition, channel)
    weights: np.ndarray  # (channel,): the inverse spread of those that name the condition, else 0

    @classmethod
    def of(cls, healthy: np.ndarray, everything: np.ndarray) -> "Conditions":
        """Found in healthy running alone, so that a fault is never taken for a condition."""
        centre, spread = moments(healthy)
        centre = np.nan_to_num(np.where(np.isnan(centre), moments(everything)[0], centre))
        member = _clusters(np.nan_to_num((healthy - centre) / np.where(spread > 0, spread, np.inf)))
        centres = np.array([moments(healthy[member == each])[0] for each in range(member.max() + 1)])
        centres = np.where(np.isnan(centres), centre, centres)
        telling = moments(healthy - centres[member])[1] ** 2 < TELLING * spread**2
        found = cls(centres if telling.any() else centre[None], centres, telling / np.where(telling, spread, 1))
        # Scaled over whole lives, the same wear reads the same in every condition.
        which = found.which(everything)
        scales = np.nan_to_num([moments(everything[which == each])[1] for each in range(len(found.centres))])
        scales = np.maximum(scales, np.maximum(scales.max(0) / 10, 1e-6 * np.abs(centres).max(0) + 1e-12))
        noise = np.nan_to_num(moments(replace(found, scales=scales).standardise(healthy))[1], nan=1)
        # A coarse sensor may not move at all in healthy running, and its first step is no infinite departure.
        return replace(found, scales=scales * np.maximum(noise, 0.1))

    def which(self, signals: np.ndarray) -> np.ndarray:
        """By absolute differences, so that one coarse or faulty channel cannot outvote the rest."""
        if len(self.centres) == 1:
            return np.zeros(len(signals), int)
        return np.argmin([np.fmax(np.abs(signals - centre), 0) @ self.weights for centre in self.centres], axis=0)

    def standardise(self, signals: np.ndarray) -> np.ndarray:
        which = self.which(signals) if len(self.centres) > 1 else 0
        return ((signals - self.centres[which]) / self.scales[which]).clip(-FURTHEST, FURTHEST)


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation without its NaN, and NaN for an empty one."""
    known = ~np.isnan(values)
    count = np.where(known.any(0), known.sum(0), np.nan)
    mean = np.where(known, values, 0).sum(0, dtype=float) / count
    return mean, np.sqrt(np.square(np.where(known, values - mean, 0)).sum(0) / count)


def covariance(values: np.ndarray, shrinkage: float = SHRINKAGE) -> np.ndarray:
    """About zero, of standardised values, and never singular."""
    filled = np.nan_to_num(values)
    return filled.T @ filled / max(1, len(filled)) + shrinkage * np.eye(values.shape[1])


def fill(values: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """A missing channel becomes what the others imply, rather than normal. A step with none stays missing."""
    missing = np.isnan(values)
    partial = np.flatnonzero(missing.any(1) & ~missing.all(1))
    if not len(partial):
        return values
    filled, patterns = values.copy(), dict[bytes, list[int]]()
    for row, pattern in zip(partial.tolist(), np.packbits(missing[partial], axis=1), strict=True):
        patterns.setdefault(pattern.tobytes(), []).append(row)
    for rows in patterns.values():
        lost = np.flatnonzero(missing[rows[0]])
        pull = precision[lost] @ np.nan_to_num(values[rows]).T
        filled[np.ix_(np.array(rows), lost)] = -np.linalg.solve(precision[np.ix_(lost, lost)], pull).T
    return filled


def wear_axes(drift: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """(channel, axis): the few mixtures of channels along which smoothed `drift` most exceeds healthy `noise`.

    They pool the evidence of many sensors, and cancel a load that moves several of them together.
    """
    strengths, axes = eigh(covariance(drift, 0), covariance(noise))
    count = np.clip(np.sum(strengths > CLEAR_OF_NOISE), 2, MOST_AXES)
    return axes[:, ::-1][:, :count]


def _clusters(standard: np.ndarray) -> np.ndarray:
    """k-means from the farthest points, with the last k at which the scatter collapses, if there is one."""
    best = np.zeros(len(standard), int)
    if not standard.any():
        return best
    sample = standard[:: 1 + len(standard) // 3000]
    centres = sample.mean(0, keepdims=True)
    distance = vq(sample, centres)[1]
    for _ in range(MOST_CONDITIONS - 1):
        before = np.mean(distance**2)
        centres = np.vstack([centres, sample[distance.argmax()]])
        for _ in range(4):
            member = vq(sample, centres)[0]
            centres = np.array([sample[member == each].mean(0) for each in np.unique(member)])
        member, distance = vq(sample, centres)
        drop = before / (np.mean(distance**2) + 1e-9)
        common = centres[np.bincount(member, minlength=len(centres)) >= FEWEST_IN_CONDITION]
        if drop > ELBOW and len(common) > 1:
            best = vq(standard, common)[0]
    return best
