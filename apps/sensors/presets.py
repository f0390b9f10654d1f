"""Legal limits by jurisdiction and place. Each figure was read in the edition named, which may not be the law now."""

from dataclasses import dataclass
from typing import Any

from apps.sensors.kinds import KINDS, can_convert
from apps.sensors.limits import Limits
from minesafety.refusal import Refusal


@dataclass(frozen=True)
class Law:
    jurisdiction: str
    edition: str
    calibration_days: int | None  # for its gas sensors


CHINA = Law("China", "Coal Mine Safety Regulations, 2025 edition", 15)  # art. 531, for catalytic heads
US = Law("United States", "30 CFR Part 75, from an undated copy of the eCFR", 31)  # 75.351(n)
QLD = Law("Queensland", "Coal Mining Safety and Health Regulation 2017, from an unofficial copy", None)
CAUTION = "A preset was read in a copy of the edition that it names. Check it against the law in force at your mine."


@dataclass(frozen=True)
class Preset:
    key: str  # stored, so it never changes: a new edition gets new keys
    law: Law
    clause: str
    place: str
    limits: Limits
    note: str = ""
    over_ambient: bool = False  # its limits are added to the ambient level of the ventilation plan

    def __str__(self) -> str:
        return f"{self.law.jurisdiction}: {self.place} ({self.law.edition}, {self.clause})"

    @property
    def kind_label(self) -> str:
        return KINDS[self.limits.kind].label

    def describe(self) -> list[str]:
        return [
            f"{line} over ambient" if self.over_ambient and "≥" in line else line for line in self.limits.describe()
        ]

    def limits_for(self, unit: str, ambient: float | None) -> Limits:
        if not can_convert(self.limits.kind, self.limits.unit, unit):
            raise Refusal(f"The preset {self.key} is in {self.limits.unit}, which does not convert to {unit}.")
        limits = self.limits.in_unit(unit)._replace(preset=self.key)
        if not self.over_ambient:
            return limits
        if ambient is None:
            raise Refusal(f"The preset {self.key} needs the ambient level that the ventilation plan approves.")
        raised = {level: round(limit + ambient, 9) for level, limit in limits.levels.items()}
        return limits.updated({**raised, "ambient": ambient})


def _of(
    kind: str, alarm: float | None, cutoff: float | None = None, restore: float | None = None, **more: Any
) -> Limits:
    usual: dict[str, Any] = {"kind": kind, "unit": KINDS[kind].standard_unit, "falling": KINDS[kind].falling}
    return Limits(alarm=alarm, cutoff=cutoff, restore=restore, **usual | more)


def _air(least: float | None, most: float | None, **more: Any) -> Limits:
    """The law gives the speeds that are allowed, so a reading exactly at either is within it."""
    return _of("air_speed", least, opposite=most, exclusive=True, **more)


def _china_methane(key: str, place: str, levels: tuple[float, ...], cuts: str = "") -> Preset:
    return Preset(f"cn2025-{key}", CHINA, "art. 536", place, _of("methane", *levels), cuts and f"Cut-off: {cuts}.")


def _china_air(key: str, place: str, least: float | None, most: float | None) -> Preset:
    note = "The law asks for the reversal alarm in outburst seams."
    return Preset(f"cn2025-air-{key}", CHINA, "art. 157, 540", place, _air(least, most, reversal=True), note)


def _us_methane(key: str, clause: str, place: str, limits: Limits, note: str = "") -> Preset:
    return Preset(f"us-{key}", US, f"§ {clause}", place, limits, note)


def _queensland(key: str, clause: str, place: str, alarm: float, cutoff: float, note: str) -> Preset:
    return Preset(f"qld2017-{key}", QLD, clause, place, _of("methane", alarm, cutoff, exclusive=True), note)


FACE, RETURN, INTAKE = (1.0, 1.5, 1.0), (1.0, 1.0, 1.0), (0.5, 0.5, 0.5)  # alarm, cut-off and restore, in % CH4
OWN_ALARM = "The alarm starts at the trip level: set the mine's own below it."
_ALL = [
    _china_methane("longwall-corner", "Longwall return corner (T0)", FACE, "face and return"),
    _china_methane("longwall-face", "Longwall face (T1)", FACE, "face and return, and the intake in outburst mines"),
    _china_methane("longwall-return", "Longwall return (T2) or mid-return", RETURN, "face and return"),
    _china_methane(
        "longwall-intake", "Longwall intake: outburst, rockburst or series-ventilated", INTAKE, "face, intake, return"
    ),
    _china_methane("machine", "Shearer, roadheader, continuous miner, bolter or shuttle car", FACE, "the machine"),
    _china_methane("heading-face", "Heading face (T1)", FACE, "the heading"),
    _china_methane("heading-return", "Heading return (T2), mid-heading, mixed return or TBM", RETURN, "the heading"),
    _china_methane("heading-intake", "Heading intake split in an outburst mine", INTAKE, "the heading"),
    _china_methane(
        "heading-fan", "Ahead of the fan of a series-ventilated heading", INTAKE, "the heading, and at 1.5% the fan"
    ),
    _china_methane("drilling", "Downwind of drilling in an outburst seam", (1.5, 1.5, 1.0), "within 20 m and downwind"),
    _china_methane("district-return", "District return", RETURN, "the district return"),
    _china_methane("main-return", "Main return", (0.75,)),
    _china_methane("belt-shaft", "Belt shaft used as a return", (0.5, 0.75, 0.5), "the shaft"),
    _china_methane("chamber", "Plant chamber, permanent refuge or surface drainage pump house", (0.5,)),
    _china_methane("vehicle", "Battery or diesel vehicle, or trolley loading point", INTAKE, "vehicle or trolley wire"),
    _china_methane("bunker", "Underground bunker or enclosed surface belt gallery", (1.5, 1.5, 1.5), "nearby plant"),
    _china_methane("drainage-pump", "Downwind of a temporary drainage pump", (0.5, 1.0, 0.5), "the pump station"),
    _china_methane(
        "drainage-discharge", "Drainage discharge, outside its fence", RETURN, "drained face, return and downwind"
    ),
    Preset("cn2025-co-return", CHINA, "art. 541", "Return", _of("co", 24)),
    Preset("cn2025-co-belt", CHINA, "art. 541", "Belt head or tail in an intake", _of("co", 10)),
    Preset("cn2025-co2-return", CHINA, "art. 192", "Face or district return", _of("co2", 1.5)),
    Preset("cn2025-co2-main-return", CHINA, "art. 191", "Main return", _of("co2", 0.75)),
    Preset("cn2025-co2-intake", CHINA, "art. 156", "Intake air", _of("co2", 0.5, exclusive=True)),
    Preset("cn2025-o2-intake", CHINA, "art. 156", "Intake air", _of("o2", 20, exclusive=True)),
    _china_air("face", "Face or coal heading", 0.25, 4),
    _china_air("mechanised-face", "Mechanised face with dust control", 0.25, 5),
    _china_air("rock-heading", "Rock heading", 0.15, 4),
    _china_air("district", "Belt road or district airway", 0.25, 6),
    _china_air("main", "Main airway", None, 8),
    _china_air("trolley-road", "Trolley road", 1, 8),
    _china_air("walkway", "Other walkway", 0.15, None),
    _china_air("fan-drift", "Fan drift", None, 15),
    _us_methane(
        "working-place",
        "75.323(b)",
        "Working place, intake or belt",
        _of("methane", *FACE),
        "Alarm: de-energise and adjust the air. Cut-off: withdraw, and isolate power at its source.",
    ),
    _us_methane(
        "section-return",
        "75.323(c)",
        "Section return split",
        _of("methane", *FACE),
        "Alarm: adjust the air. Cut-off: withdraw and isolate.",
    ),
    _us_methane(
        "return-alternative",
        "75.323(d)",
        "Return with 27,000 cfm, an AMS and continuous rock dust",
        _of("methane", 1.5, 1.5, 1.5),
        "Cut-off: withdraw and isolate.",
    ),
    _us_methane("bleeder", "75.323(e)", "Bleeder or other return", _of("methane", 2.0, exclusive=True)),
    _us_methane("ams-methane", "75.351(i)", "AMS methane sensor", _of("methane", 1.5, warning=1.0)),
    Preset(
        "us-ams-co",
        US,
        "§ 75.351(c)(7), (i), (j)",
        "AMS carbon monoxide sensor",
        _of("co", 10, warning=5, consecutive=True),
        "Needs the ambient level of the ventilation plan, and each sensor's order along the airway.",
        over_ambient=True,
    ),
    Preset("us-ams-smoke", US, "§ 75.351(i)", "AMS smoke sensor", _of("smoke", 0.022)),
    Preset("us-air-belt", US, "§ 75.350", "Belt entry", _air(50, None, unit="ft/min")),
    Preset("us-air-belt-face", US, "§ 75.350", "Belt entry that ventilates a face", _air(100, 1000, unit="ft/min")),
    _queensland("shearer", "s 234", "Shearer", 1, 1.25, "Cut-off: the cutters, and above 2% the machine."),
    _queensland("continuous-miner", "s 233", "Continuous miner", 1, 2, "Cut-off: the machine."),
    _queensland("longwall-return", "s 243A", "Longwall return within 150 m of the face", 2, 2, OWN_ALARM),
    _queensland("intake-boundary", "s 289", "Intake boundary of an explosion risk zone", 0.5, 0.5, OWN_ALARM),
]
PRESETS = {preset.key: preset for preset in _ALL}


def find_preset(key: str) -> Preset:
    if key not in PRESETS:
        raise Refusal(f"“{key[:60]}” is not a preset. Set-up › Legal presets, or the command `list_presets`, has them.")
    return PRESETS[key]
