"""What the server tells an edge process about its camera and zone. The last one is kept, for a start with no link."""

from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from minesafety.fusion.rule import Rule

FORMAT = 1


@dataclass(frozen=True)
class Input:
    tag: str
    source: str
    scale: float = 1  # with `offset`, from the sensor's unit to the source's standard one
    offset: float = 0
    hold: int | None = None  # ms, for a sensor that reports changes alone
    delay: int = 0  # ms that its readings may take to reach the server
    spreads: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Briefing:
    timezone: str = ""  # the site's; with none, this computer's
    rule: dict[str, Any] = field(default_factory=dict)
    inputs: list[Input] = field(default_factory=list)
    threshold: float | None = None  # the camera's own, in place of the detector's
    detector: int | None = None  # the site's version; None for the shipped one
    is_accepted: bool = False

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Briefing":
        if settings["format"] != FORMAT:
            raise ValueError("the server runs another release of minesafety")
        known = {name: settings[name] for name in cls.__dataclass_fields__}
        known["inputs"] = [Input(**one) for one in settings["inputs"]]
        return cls(**known)

    @property
    def fusion_rule(self) -> Rule:
        return Rule(**self.rule)

    @property
    def zone_info(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None
