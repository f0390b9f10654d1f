"""A zone's settings, and the weights that they give to each combination of sources."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from minesafety.fusion.ahp import Matrix, priorities, reciprocal

VIDEO, HEAT, SMOKE, CO = SOURCES = ("video", "temperature", "smoke", "co")
LABELS = {VIDEO: "Camera", HEAT: "Temperature", SMOKE: "Smoke", CO: "CO"}
UNITS = {HEAT: "°C", SMOKE: "1/m", CO: "ppm"}
DEFAULT, PAPER = "default", "paper"

# The sources that each judgment matrix compares, fewest first.
CASES = {"gases": (SMOKE, CO), "sensors": (HEAT, SMOKE, CO), "all": SOURCES}
LIMITS = {HEAT: 30.0, SMOKE: 0.022, CO: 24.0}
RISES = {HEAT: 2.0, SMOKE: 0.0075, CO: 5.0}


def paper_matrices() -> dict[str, Matrix]:
    """Equations 5 to 7."""
    return {"all": reciprocal(4, [9, 9, 9, 3, 3, 3]), "sensors": reciprocal(3, [7, 7, 1]), "gases": reciprocal(2, [2])}


@dataclass(frozen=True)
class Rule:
    name: str = DEFAULT
    matrices: dict[str, Matrix] = field(default_factory=paper_matrices)
    limits: dict[str, float] = field(default_factory=LIMITS.copy)
    rises: dict[str, float] = field(default_factory=RISES.copy)  # over the baseline, from which a sensor is abnormal

    @cached_property
    def _weights(self) -> list[dict[str, float]]:
        cases = (zip(CASES[case], priorities(self.matrices[case]).weights, strict=True) for case in CASES)
        return [{VIDEO: 1.0}, *map(dict, cases)]

    def case_weights(self, abnormal: Collection[str]) -> dict[str, float]:
        """Those of the smallest of the paper's four cases that holds every abnormal source."""
        return next(weights for weights in self._weights if weights.keys() >= set(abnormal))

    def shares(self, strengths: Mapping[str, float]) -> dict[str, float]:
        """How much of the evidence each abnormal source gives. They sum to one."""
        weights = self.case_weights(strengths)
        parts = {source: weights[source] * strengths[source] for source in SOURCES if source in strengths}
        return {source: part / sum(parts.values()) for source, part in parts.items()}
