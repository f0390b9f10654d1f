"""What a rule for warning would have caught, how early, and how often it would have been wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minesafety.epoch import HOUR, MINUTE
from worker.ml.forecast.grid import HORIZON

SHIFT = 8 * HOUR
CHANCES = np.arange(1, 20) / 20
LEVELS = np.arange(10, 20) / 20  # plain thresholds, as shares of the limit


@dataclass(frozen=True)
class Trace:
    """One sensor at every step. NaN is no reading or no forecast."""

    level: np.ndarray  # the peak of each cell, as a share of the limit
    chance: np.ndarray  # of reaching the limit within the horizon
    spikes: np.ndarray  # cells that look like test gas


def trade_off(traces: Sequence[Trace], step: int) -> dict[str, Any]:
    ahead = HORIZON // step
    onsets = [_onsets(trace.level >= 1, ahead) for trace in traces]
    known = np.array([~np.isnan(trace.level) for trace in traces])
    shifts = float(known.any(axis=0).sum() * step / SHIFT)

    def outcome(signal: str, threshold: float) -> dict[str, Any]:
        warnings = [(getattr(trace, signal) >= np.float32(threshold)) & (trace.level < 1) for trace in traces]
        notice = np.concatenate([_notice(*pair, ahead) for pair in zip(warnings, onsets, strict=True)])
        false = sum(_false(on, trace.level >= 1, ahead) for on, trace in zip(warnings, traces, strict=True))
        return {
            "threshold": float(threshold),
            "caught": len(notice),
            "minutes": float(np.median(notice) * step / MINUTE) if len(notice) else None,
            "false_per_shift": false / shifts,
            "time_warned": float(np.sum(warnings) / known.sum()),
        }

    return {
        "exceedances": sum(map(len, onsets)),
        "spikes": sum(int(trace.spikes[cells].sum()) for trace, cells in zip(traces, onsets, strict=True)),
        "shifts": shifts,
        "forecast": [outcome("chance", chance) for chance in CHANCES],
        "plain": [outcome("level", level) for level in LEVELS],
    }


def _onsets(reached: np.ndarray, ahead: int) -> np.ndarray:
    """Crossings that follow a whole horizon below the limit, so that hovering at it counts once."""
    cells = np.flatnonzero(reached)
    return cells[np.diff(cells, prepend=-1 - ahead) > ahead]


def _notice(warning: np.ndarray, onsets: np.ndarray, ahead: int) -> np.ndarray:
    """For each onset that was caught, the cells since the first warning within the horizon before it."""
    cells = np.append(np.flatnonzero(warning), len(warning))
    notice = onsets - cells[np.searchsorted(cells, onsets - ahead)]
    return notice[notice > 0]


def _false(warning: np.ndarray, reached: np.ndarray, ahead: int) -> int:
    """A warning speaks for one horizon and then counts afresh, or a rule that always warned would seldom be wrong."""
    cells = np.flatnonzero(warning[:-ahead])
    so_far = np.cumsum(reached)
    wrong, following = so_far[cells + ahead] == so_far[cells], np.searchsorted(cells, cells + ahead)
    count = index = 0
    while index < len(cells):
        count, index = count + int(wrong[index]), following[index]
    return count
