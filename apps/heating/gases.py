"""Analyses of the air at one place, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

LABELS = {"o2": "O₂", "co2": "CO₂", "ch4": "CH₄", "co": "CO", "h2": "H₂", "n2": "N₂", "airflow": "Airflow"}
UNITS = {"o2": "%", "co2": "%", "ch4": "%", "co": "ppm", "h2": "ppm", "n2": "%", "airflow": "m³/s"}
COLUMNS = dict(zip(UNITS, ["o2_pct", "co2_pct", "ch4_pct", "co_ppm", "h2_ppm", "n2_pct", "airflow_m3s"], strict=True))
GASES = ("o2", "co2", "ch4", "co", "h2", "n2")
PPM_PER_PERCENT = 10_000


@dataclass(frozen=True)
class Gases:
    times: np.ndarray  # int64, in order
    amounts: dict[str, np.ndarray]  # all of UNITS, in those units; NaN where nothing was measured
    over_range: dict[str, np.ndarray] = field(default_factory=dict)  # where the truth is at least the amount

    @classmethod
    def of(cls, times: Any, amounts: Mapping[str, Any], over_range: Mapping[str, np.ndarray] | None = None) -> "Gases":
        times = np.asarray(times, np.int64)
        every = {name: np.full(times.shape, np.asarray(amounts.get(name), float)) for name in UNITS}
        return cls(times, every, {name: rows for name, rows in (over_range or {}).items() if rows.any()})

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray | list[int]) -> "Gases":
        amounts, over_range = (
            {name: each[rows] for name, each in part.items()} for part in (self.amounts, self.over_range)
        )
        return Gases(self.times[rows], amounts, over_range)

    def percent(self, gas: str) -> np.ndarray:
        """By volume. An instrument whose zero has drifted reads a little below it."""
        return np.maximum(self.amounts[gas], 0) / (PPM_PER_PERCENT if UNITS[gas] == "ppm" else 1)

    def total(self, gases: Sequence[str] = GASES) -> np.ndarray:
        """The percent of those that were measured."""
        return np.fmax([self.percent(gas) for gas in gases], 0).sum(axis=0)

    def lacks(self, name: str) -> np.ndarray:
        return np.isnan(self.amounts[name])

    def is_over_range(self, names: Sequence[str]) -> np.ndarray:
        return np.any([np.zeros(len(self), bool), *(self.over_range[n] for n in names if n in self.over_range)], axis=0)
