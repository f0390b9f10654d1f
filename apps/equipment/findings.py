"""What the worker found about one machine, as the pages read it."""

import json
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

EDGE_OF_NORMAL = 50  # the health score at which a machine leaves its own normal
BACK_TO_NORMAL = 60
HIGH_RISK, LOW_RISK = 0.5, 0.3  # an alert is raised at the first, and ends under the second


@dataclass
class Findings:
    error: str = ""  # why it could not be scored
    is_stopped: bool = False
    drive: str = ""
    stopped_below: float | None = None
    missing: list[str] = field(default_factory=list)  # the roles that gave nothing in the newest step

    health: float | None = None  # 100 to 0, at its newest running step; not a probability
    health_time: int | None = None
    health_drivers: list[dict[str, Any]] = field(default_factory=list)  # name, share and shift
    learnt_hours: float | None = None  # of running, from which its normal comes
    is_provisional: bool = False
    unlearnt: list[str] = field(default_factory=list)  # the roles that gave too little then, and so go unwatched
    hours_to_learn: float | None = None  # until it has a normal
    running_hours: float = 0  # since its last repair

    version: int | None = None
    is_chance: bool = False  # its model is no better than chance, so there are no figures below
    model_note: str = ""
    model_time: int | None = None
    remaining_life: float | None = None  # running hours, as are the next four
    low: float | None = None
    high: float | None = None
    cap: float | None = None
    horizon: float | None = None  # None where the risk is that of being faulty now
    risk: float | None = None
    risk_curve: list[list[float]] = field(default_factory=list)  # horizons, then risks
    faults: dict[str, float] = field(default_factory=dict)
    is_fault_unknown: bool = False  # its model knows no more of the type than how common each is
    model_drivers: list[dict[str, Any]] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> "Findings":
        return cls(**{name: value for name, value in json.loads(text).items() if name in _NAMES})

    def risk_within(self, hours: float | None) -> float | None:
        """None past what the model can see, where its last figure would understate the risk."""
        if hours is None or hours == self.horizon or not self.risk_curve:
            return self.risk
        horizons, risks = self.risk_curve
        is_known = self.cap and (hours <= self.cap or horizons[-1] < self.cap)
        return float(np.interp(hours, horizons, risks)) if is_known else None

    @property
    def is_life_capped(self) -> bool:
        return self.high is not None and self.cap is not None and self.high >= 0.999 * self.cap


_NAMES = {each.name for each in fields(Findings)}
