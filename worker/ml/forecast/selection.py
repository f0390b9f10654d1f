"""Which sensors help to forecast each methane sensor: its recorded neighbours, then by Pearson correlation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minesafety.epoch import DAY, MINUTE
from worker.ml.forecast.grid import Grid

MOST_NEIGHBOURS = 4
MODERATE = 0.4  # the SCBA paper's bar for |R|, met between levels or between ten-minute changes at some lag
LAGS = (-20, -12, -8, -4, 0, 4, 8, 12, 20)  # minutes by which a neighbour may lead
MOST_SAMPLES = 8000
FEWEST_SAMPLES = 60
HEAT_MAP_SIZE = 8
NOBODY = -1
# With fewer days than this, the time and the level only tell the days apart, and a model learns them by heart.
DAYS_FOR_HABITS = 5


@dataclass(frozen=True)
class Layout:
    """How a site's sensors feed the model. All targets share one model, and their traits tell them apart."""

    channels: np.ndarray  # (targets, 1 + neighbours) rows of the grid: the target, then upstream to downstream
    traits: np.ndarray  # (targets, 1 + neighbours, 3) lag, and correlation of changes and of levels
    spreads: np.ndarray  # (sensors,) the usual range of each, in its own unit
    floor: np.ndarray  # the site's mean methane, added to each scale so that clean air does not magnify noise
    knows_habits: np.ndarray  # whether the time of day, the past day and the level are inputs

    @property
    def targets(self) -> np.ndarray:
        return self.channels[:, 0]


def pearson(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Equation 9 between each row of `left` and each of `right`, over the cells that both have; 0 if undefined."""
    (x, has_x), (y, has_y) = _centred(left), _centred(right)
    count = (has_x @ has_y.T).clip(1)
    sum_x, sum_y = x @ has_y.T, has_x @ y.T
    variances = ((x * x) @ has_y.T - sum_x**2 / count) * (has_x @ (y * y).T - sum_y**2 / count)
    defined = (variances > 1e-6) & (count >= FEWEST_SAMPLES)
    return np.where(defined, (x @ y.T - sum_x * sum_y / count) / np.sqrt(variances.clip(1e-6)), 0).clip(-1, 1)


def choose_layout(training: Grid, targets: np.ndarray) -> tuple[Layout, dict[str, Any]]:
    """The layout, and each target's heat map."""
    sample = training.calm[:, _sampled(0, len(training.times))]
    levels = pearson(sample, sample)
    changes, lags = _best_lags(training, targets)
    eligible = (np.abs(levels[targets]) >= MODERATE) | (np.abs(changes) >= MODERATE)
    recorded = np.array([np.isin(training.keys, training.neighbours.get(training.keys[row], ())) for row in targets])
    recorded &= ~np.isnan(sample).all(axis=1)
    eligible |= recorded
    eligible[np.arange(len(targets)), targets] = False
    slots = min(MOST_NEIGHBOURS, int(eligible.sum(axis=1).max()))
    channels = np.full((len(targets), 1 + slots), NOBODY)
    traits = np.zeros((*channels.shape, 3), np.float32)
    heat_maps = {}
    for row, target in enumerate(targets):
        # A sensor upstream shows what is coming, so it counts for more than an echo downstream.
        merit = np.abs(changes[row]) * np.where(lags[row] > 0, 1.5, 1) + 2 * eligible[row] + 2 * recorded[row]
        ranked = [other for other in np.argsort(-merit) if other != target]
        chosen = sorted((each for each in ranked[:slots] if eligible[row, each]), key=lambda each: -lags[row, each])
        used, shown = [target, *chosen], [target, *ranked[: HEAT_MAP_SIZE - 1]]
        channels[row, : len(used)] = used
        traits[row, : len(used)] = np.c_[lags[row, used] / LAGS[-1], changes[row, used], levels[target, used]]
        heat_maps[training.keys[target]] = {
            "sensors": [training.keys[each] for each in shown],
            "pearson": levels[np.ix_(shown, shown)].astype(float).round(2).tolist(),
            "leads_by": {training.keys[each]: int(lags[row, each]) for each in chosen},
        }
    known = np.ma.masked_invalid(sample)
    spreads = 4 * known.std(axis=1).filled(0).clip(1e-9)
    floor = max(float(np.abs(known[targets].compressed()).mean()), 1e-3)
    days = (~np.isnan(training.means[targets])).any(axis=0).sum() * training.step / DAY
    habits = np.array([days >= DAYS_FOR_HABITS], np.float32)
    return Layout(channels, traits, spreads.astype(np.float32), np.array([floor], np.float32), habits), heat_maps


def _best_lags(grid: Grid, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each target and sensor, the strongest correlation of their changes, and its lag in minutes."""
    span, reach = grid.cells(10 * MINUTE), grid.cells(LAGS[-1] * MINUTE)
    at = _sampled(span + reach, len(grid.times) - reach)
    shifts = np.unique(np.round(np.array(LAGS) * MINUTE / grid.step).astype(int))

    def change(shift: int) -> np.ndarray:
        return grid.calm[:, at - shift] - grid.calm[:, at - shift - span]

    own = change(0)[targets]
    by_lag = np.stack([pearson(own, change(shift)) for shift in shifts])
    best = np.abs(by_lag).argmax(axis=0)
    return np.take_along_axis(by_lag, best[None], axis=0)[0], shifts[best] * grid.step // MINUTE


def _sampled(start: int, stop: int) -> np.ndarray:
    return np.unique(np.linspace(start, stop - 1, MOST_SAMPLES).astype(int))


def _centred(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows standardised, which keeps single precision exact enough, with 0 in gaps; and where they have values."""
    has = ~np.isnan(rows)
    count = has.sum(axis=1, keepdims=True).clip(1)
    centred = np.nan_to_num(rows - np.nansum(rows, axis=1, keepdims=True, dtype=float) / count)
    spread = np.sqrt((centred**2).sum(axis=1, keepdims=True) / count)
    return (centred / spread.clip(1e-9)).astype(np.float32), has.astype(np.float32)
