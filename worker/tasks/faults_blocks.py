"""A life of any length in a few hundred rows, so that scoring an old machine costs no more than a young one.

A model of long lives reads means over whole multiples of its `stretch`, so the means of blocks of that many cycles
tell it the same. They are taken after standardising, since a raw mean would mix operating conditions.
"""

from copy import copy
from dataclasses import asdict, replace

import numpy as np

from apps.equipment.memory import Past
from worker.ml.contract import Fitted
from worker.ml.faults.conditions import Conditions
from worker.ml.faults.data import Machine
from worker.ml.faults.predictor import Predictor
from worker.ml.faults.reader import EARLY, LIFE_BLOCKS, LIFE_MEANS, LIFE_RISES
from worker.tasks.faults_steps import whole_cycles

FIRST, LAST = 2 * EARLY, int(np.r_[LIFE_BLOCKS, LIFE_MEANS, LIFE_RISES].max())  # no window reads the blocks between


class FleetPredictor(Predictor):
    def __init__(self, fitted: Fitted) -> None:
        super().__init__(fitted)
        reader, count = self._reader, len(self.channels)
        self.size = max(reader.stretch, 1)
        as_they_are = asdict(Conditions(np.zeros((1, count)), np.ones((1, count)), np.zeros(count)))
        self.of_blocks = copy(self)
        self.of_blocks._reader = replace(reader, stretch=min(reader.stretch, 1), arrays=reader.arrays | as_they_are)

    def fold(self, past: Past, channels: tuple[str, ...]) -> tuple[np.ndarray, Machine]:
        """Move its whole blocks out of its cycles. Returns its life for `of_blocks`, and the time of each row."""
        times, size = past.cycle_times, self.size
        raw = Machine("", channels, past.cycle_values, times).columns(self.channels)
        values = self._reader.conditions.standardise(raw)
        ends, means = whole_cycles(times, values, size)
        past.block_times = _ends(np.concatenate([past.block_times, ends]))
        past.blocks = _ends(np.concatenate([past.blocks.reshape(-1, len(self.channels)), means]))
        past.folded += (moved := len(ends) * size)
        past.cycle_times, past.cycle_values = times[moved:], past.cycle_values[moved:]
        ends, means = past.block_times, past.blocks
        if left := len(past.cycle_times):
            ends, means = _shifted(ends, means, *whole_cycles(times[moved:], values[moved:], left), share=left / size)
        ages = past.folded + left - size * np.arange(len(ends), dtype=float)[::-1]
        return ends, Machine("", self.channels, means, ages)


def _ends(rows: np.ndarray) -> np.ndarray:
    return rows if len(rows) <= FIRST + LAST else np.concatenate([rows[:FIRST], rows[-LAST:]])


def _shifted(
    times: np.ndarray, means: np.ndarray, newest_time: np.ndarray, newest: np.ndarray, *, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Every block moved on by the share of one that has run since, so that the last ends with the newest cycle."""
    if not len(times):
        return newest_time, newest
    later = np.concatenate([means[1:], newest])
    mixed = (1 - share) * means + share * later
    ends = np.concatenate([times[:-1] + (share * np.diff(times)).astype(np.int64), newest_time])
    return ends, np.where(np.isnan(mixed), np.fmax(means, later), mixed)
