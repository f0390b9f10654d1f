"""Whether a mixture can explode: Coward's triangle for its own fuels, and Ellicott's diagram.

In the plane of fuel and oxygen, both in %, A is fresh air, B and C are the lower and upper limits in air, and N is
the nose: the explosive mixture with the least oxygen.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np

from apps.heating.gases import Gases

OXYGEN_IN_AIR = 20.93
# Lower limit, upper limit and nose in %, and the volumes of nitrogen that make one volume of the fuel inert.
FUELS = {"ch4": (5.0, 14.0, 5.9, 6.07), "co": (12.5, 74.2, 13.8, 4.13), "h2": (4.0, 74.2, 4.3, 16.59)}
ON_THE_EDGE = 1e-9  # of a turn: a mixture exactly at a limit is explosive, whatever the rounding


class Zone(IntEnum):
    UNKNOWN = 0
    INERT = 1
    LEAN = 2
    RICH = 3
    EXPLOSIVE = 4

    @property
    def label(self) -> str:
        return ("Not valid", "Inert", "Fuel-lean", "Fuel-rich", "Explosive")[self]

    @property
    def meaning(self) -> str:
        return (
            "",
            "It cannot explode, however much air is added.",
            "It would become explosive with more fuel.",
            "It would become explosive with more air.",
            "A spark would set it off.",
        )[self]


@dataclass(frozen=True)
class Mixtures:
    """A row for each analysis. CO and H₂ count as nothing where they were not measured."""

    fuel: np.ndarray
    oxygen: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    nose: np.ndarray
    excess_nitrogen: np.ndarray

    @classmethod
    def of(cls, gases: Gases) -> "Mixtures":
        parts = np.fmax([gases.percent(name) for name in FUELS], 0)  # which makes NaN nothing
        fuel = parts.sum(axis=0)
        parts[0, fuel == 0] = 1  # with no fuel at all, the triangle is methane's
        shares, table = parts / parts.sum(axis=0), np.array(list(FUELS.values())).T
        lower, upper, nose = 1 / ((1 / table[:3]) @ shares)  # Le Chatelier's rule
        fuel = np.where(gases.lacks("ch4"), np.nan, fuel)
        return cls(fuel, gases.percent("o2"), lower, upper, nose, nose * (table[3] @ shares))

    @property
    def nose_oxygen(self) -> np.ndarray:
        return in_air(self.excess_nitrogen + self.nose)

    @property
    def zones(self) -> np.ndarray:
        turns = self._quarter_turns()
        explosive = (np.abs(turns - 1.5) <= 0.5 + ON_THE_EDGE) | (self._distance() < ON_THE_EDGE)
        cases = [np.isnan(turns), explosive, turns < 1, turns <= 3]
        return np.select(cases, [Zone.UNKNOWN, Zone.EXPLOSIVE, Zone.RICH, Zone.LEAN], Zone.INERT)

    @property
    def ellicott(self) -> tuple[np.ndarray, np.ndarray]:
        """The nose is the origin and each zone a quadrant, so that mixtures of any fuels share one chart."""
        angle = (self._quarter_turns() - 1) * np.pi / 2
        return self._distance() * np.cos(angle), self._distance() * np.sin(angle)

    def _distance(self) -> np.ndarray:
        return np.hypot(self.fuel - self.nose, self.oxygen - self.nose_oxygen)

    def _quarter_turns(self) -> np.ndarray:
        """Round the nose, with each zone's angle stretched to 1: rich from 0, then explosive, lean and inert."""
        c, b = (self._angle(limit, in_air(limit)) for limit in (self.upper, self.lower))
        angle = self._angle(self.fuel, self.oxygen)
        edges = np.broadcast_arrays(0.0, c, b, np.pi, 2 * np.pi)
        return np.sum([np.clip((angle - first) / (last - first), 0, 1) for first, last in pairwise(edges)], axis=0)

    def _angle(self, fuel: np.ndarray, oxygen: np.ndarray) -> np.ndarray:
        """Anticlockwise about N, from the line A–N carried on beyond N."""
        beyond = np.arctan2(self.nose_oxygen - OXYGEN_IN_AIR, self.nose)
        return (np.arctan2(oxygen - self.nose_oxygen, fuel - self.nose) - beyond) % (2 * np.pi)


def in_air(other: np.ndarray) -> np.ndarray:
    """The oxygen in air with this percent of another gas."""
    return OXYGEN_IN_AIR * (100 - other) / 100
