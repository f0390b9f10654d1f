"""What a user has said about a file. Whatever is left blank is worked out from the file, or asked."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from apps.datasets.layouts.qualities import CODE_SYSTEMS
from apps.datasets.tables.moments import DATE_ORDERS
from apps.datasets.tables.numbers import DECIMAL_MARKS
from apps.datasets.tables.text import ENCODINGS
from apps.datasets.tables.zones import find_zone
from apps.sensors.kinds import KINDS, UNKNOWN
from minesafety.formats import check_format
from minesafety.refusal import Refusal

VERSION = 1
ROLES = {
    "time": "Time or date",
    "tag": "Sensor tag",
    "name": "Place or name",
    "kind": "Kind",
    "unit": "Unit",
    "value": "Readings",
    "max": "Maximum",
    "mean": "Mean",
    "min": "Minimum",
    "max_time": "Time of the maximum",
    "min_time": "Time of the minimum",
    "quality": "Quality",
    **{part: part.capitalize() for part in ("year", "month", "day", "hour", "minute", "second", "millisecond")},
    "ignore": "Leave out",
}
CHOICES = {"date_order": DATE_ORDERS, "decimal": DECIMAL_MARKS, "encoding": ENCODINGS, "quality_codes": CODE_SYSTEMS}
LONGEST_HOLD = 31 * 86_400


@dataclass(frozen=True)
class Mapping:
    timezone: str = ""
    date_order: str = ""
    decimal: str = ""
    encoding: str = ""
    quality_codes: str = ""
    hold_seconds: int | None = None  # for a change-only log: how long a value stands before it counts as a gap
    columns: dict[str, str] = field(default_factory=dict)  # heading: role
    sensors: dict[str, dict[str, str]] = field(default_factory=dict)  # the file's tag: its tag, kind or unit

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            _check_choice(name, getattr(self, name), choices)
        for role in self.columns.values():
            _check_choice("role", role, ROLES)
        for sensor in self.sensors.values():
            for key in sensor:
                _check_choice("sensor field", key, dict.fromkeys(("tag", "kind", "unit")))
            _check_choice("kind", sensor.get("kind", ""), KINDS)
        if self.timezone:
            find_zone(self.timezone)
        if self.hold_seconds is not None and not 0 < self.hold_seconds <= LONGEST_HOLD:
            raise Refusal(f"A value may hold for 1 to {LONGEST_HOLD:,} seconds.")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Mapping":
        check_format(data.get("version", VERSION), VERSION, "The stored way of reading this file")
        return cls(**{entry.name: data[entry.name] for entry in fields(cls) if data.get(entry.name) not in (None, "")})

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION, **{name: value for name, value in asdict(self).items() if value}}

    def updated(self, changes: "Mapping") -> "Mapping":
        sensors = {tag: self.sensors.get(tag, {}) | given for tag, given in changes.sensors.items()}
        nested = {"columns": self.columns | changes.columns, "sensors": self.sensors | sensors}
        return Mapping.from_json(self.to_json() | changes.to_json() | nested)


@dataclass(frozen=True)
class Known:
    """A sensor that the site already has."""

    kind: str = UNKNOWN
    unit: str = ""
    falling: bool = False


def _check_choice(name: str, value: str, choices: dict[str, Any]) -> None:
    if value and value not in choices:
        raise Refusal(f"The {name.replace('_', ' ')} “{value}” is not one of: {', '.join(choices)}.")
