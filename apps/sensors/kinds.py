"""What sensors measure, their units, and the limits that hold until an engineer confirms a sensor's own."""

import unicodedata
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from minesafety.refusal import Refusal

UNKNOWN = "unknown"
Values = TypeVar("Values", float, np.ndarray)


@dataclass(frozen=True)
class Kind:
    label: str
    # The size of each unit in the first, which is the standard one.
    units: dict[str, float] = field(default_factory=dict)
    # Warning and alarm in the standard unit: at least as strict as the law is for any place in a mine.
    default_limits: tuple[float, float] | None = None
    falling: bool = False  # whether the danger usually lies in low values
    is_gas: bool = False
    # How far within a limit a value must come to end an alarm at once, in the standard unit. None: 10% of the limit.
    deadband: float | None = None

    @property
    def standard_unit(self) -> str:
        return next(iter(self.units), "")


PERCENT = {"%": 1, "ppm": 1e-4}
PPM = {"ppm": 1, "%": 1e4}
KINDS = {
    # Lower explosive limits: 5% for methane, 4% for hydrogen.
    "methane": Kind("Methane", {**PERCENT, "%LEL": 0.05}, (0.4, 0.5), is_gas=True),
    "co": Kind("Carbon monoxide", PPM, (5, 10), is_gas=True, deadband=2),
    "co2": Kind("Carbon dioxide", PERCENT, is_gas=True),
    "o2": Kind("Oxygen", PERCENT, (20, 19.5), falling=True, is_gas=True, deadband=0.2),
    "h2": Kind("Hydrogen", {**PPM, "%LEL": 400}, is_gas=True),
    "air_speed": Kind(
        "Air speed", {"m/s": 1, "ft/min": 0.00508, "m/min": 1 / 60, "km/h": 1 / 3.6}, falling=True, deadband=0.1
    ),
    "pressure": Kind(
        "Pressure",
        {"hPa": 1, "Pa": 0.01, "kPa": 10, "MPa": 1e4, "mbar": 1, "bar": 1000, "psi": 68.94757, "inHg": 33.86389},
        deadband=1,
    ),
    "temperature": Kind("Temperature", {"°C": 1, "°F": 5 / 9, "K": 1}, deadband=1),
    "humidity": Kind("Humidity", {"%": 1}),
    "smoke": Kind("Smoke", {"1/m": 1}),
    "dust": Kind("Dust", {"mg/m3": 1, "µg/m3": 1e-3}),
    "rock_pressure": Kind("Rock pressure", {"MPa": 1, "kPa": 1e-3, "bar": 0.1, "psi": 0.006894757}),
    "current": Kind("Current", {"A": 1, "mA": 1e-3, "kA": 1000}),
    "vibration": Kind("Vibration", {"mm/s": 1, "in/s": 25.4}),
    "state": Kind("On/off state", deadband=0),
    "other": Kind("Other"),
    UNKNOWN: Kind("Unknown"),
}
# What a scale reads when the standard unit reads zero.
ZERO_POINTS = {"°F": 32, "K": 273.15}

SPELLINGS = {
    "%": ("%ch4", "%vol", "vol%", "vol.%", "%v/v", "%o2", "%co2", "%rh", "rh%", "percent", "pct"),
    "ppm": ("ppmv", "ppmco"),
    "%LEL": ("lel", "lel%", "%dgw", "%ueg"),
    "ft/min": ("fpm",),
    "°C": ("c", "degc", "celsius"),
    "°F": ("f", "degf", "fahrenheit"),
    "1/m": ("/m",),
}


def _folded(text: str) -> str:
    # NFKC turns ℃, ％ and m³ into their plain spellings.
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


_UNITS = {_folded(unit): unit for kind in KINDS.values() for unit in kind.units}
_UNITS |= {spelling: unit for unit, spellings in SPELLINGS.items() for spelling in spellings}


def tidy_unit(text: str) -> str:
    """Our spelling of a unit that we know, or else the text as it is."""
    return _UNITS.get(_folded(text), text.strip())


def can_convert(kind: str, unit: str, to: str) -> bool:
    return unit == to or not unit or not to or {unit, to} <= KINDS[kind].units.keys()


def convert(values: Values, kind: str, unit: str, to: str) -> Values:
    """A blank unit means that none was stated, and converts nothing."""
    if unit == to or not unit or not to:
        return values
    if not can_convert(kind, unit, to):
        raise Refusal(f"Readings in {unit} cannot be converted to {to} for the kind “{KINDS[kind].label}”.")
    sizes = KINDS[kind].units
    converted = (values - ZERO_POINTS.get(unit, 0)) * (sizes[unit] / sizes[to]) + ZERO_POINTS.get(to, 0)
    # Rounding sheds the binary error that could leave a reading at a limit a hair below it.
    rounded = np.round(converted, 9)
    return rounded if isinstance(values, np.ndarray) else float(rounded)


def convert_difference(size: float, kind: str, unit: str, to: str) -> float:
    """For a step between two values, to which a scale's zero point does not matter."""
    if not size or unit == to or not unit or not to:
        return size
    return round(size * KINDS[kind].units[unit] / KINDS[kind].units[to], 9)
