"""What a heading such as "T1 CH4 max (%LEL)" says: the sensor, its kind and unit, and which figure the column holds."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from apps.datasets.tables.units import KNOWN, is_unit, read_unit
from apps.datasets.tables.words import BRACKETS, HEADINGS, fold, plain, role_of
from apps.sensors.kinds import KINDS, UNKNOWN

# The first that matches wins: CO2 before CO, rock pressure before pressure.
KIND_WORDS = {
    "co2": r"\bco2\b|dioxid|二氧化碳|dwutlenek wegla|диоксид углерода|углекисл|\bсо2\b",
    "co": r"\bco\b|monoxid|monoxyde|一氧化碳|tlenek wegla|\bоксид углерода|угарн|\bсо\b",
    "methane": r"ch4|сн4|methan|metan|firedamp|grisou|甲烷|瓦斯|метан",
    "o2": r"\bo2\b|\bо2\b|oxygen|oxigeno|氧气|\btlen\b|sauerstoff|кислород",
    "h2": r"\bh2\b|hydrogene?\b(?! sul)|氢气|\bwodor\b|\bwasserstoff|\bводород\b",
    "air_speed": r"\b(air|wind) ?(speed|velocity)|^velocity|anemomet|风速|predkosc powietrza|(wetter|luft)geschw"
    r"|скорость (возд|пото)|velocidad del? aire",
    "rock_pressure": r"(rock|roof|support|leg|shield) pressure|矿压|顶板压力|支架压力|应力|gebirgsdruck|горное давл",
    "pressure": r"pressure|\bbaro|压力|气压|负压|风压|压差|cisnienie|druck|давлен|presion|pression",
    "temperature": r"\btemp(\b|erat)|温度|температур",
    "humidity": r"humid|\brh\b|湿度|wilgotn|feuchte|влажн|humedad",
    "smoke": r"smoke|烟雾|\bdym|rauch|\bдым|\bhumo\b|fumee",
    "dust": r"dust|粉尘|\bpyl|zapylen|staub|пыл[ьи]|polvo|poussiere",
    "current": r"\bcurrent\b(?! val)|电流|\bprad\b|strom\b|\bток\b|corriente|courant",
    "vibration": r"vibra|振动|drgan|schwing|вибра",
    "state": r"\bon ?off\b|\bswitch\b|开停|开关|风门|馈电|风筒",
}
# Words that make a column something other than a concentration, whatever gas it names.
NOT_THE_GAS = re.compile(r"\b(flow|delivery|limit|threshold|setpoint|alarm|warning|relay)\b|流量|门限|报警|断电")
# Polish monitoring systems name a sensor by its type and three or four digits.
POLISH_TYPES = {"MM": "methane", "AN": "air_speed", "TP": "temperature", "RH": "humidity", "BA": "pressure"}
KIND_OF_UNIT = {"%LEL": "methane", "°C": "temperature", "°F": "temperature", "m/s": "air_speed", "ft/min": "air_speed"}
KIND_OF_UNIT |= {"hPa": "pressure", "Pa": "pressure", "mbar": "pressure", "mm/s": "vibration"}
AFFIXES = ("max_time", "min_time", "max", "mean", "min", "quality", "value", "time", "unit", "warning", "alarm")
_CHINESE = [word for role in AFFIXES for word in HEADINGS[role].split() if word >= "一" and len(word) > 1]
_CHINESE.sort(key=len, reverse=True)
_GAPS = " _./:-–,"


class Label(NamedTuple):
    tag: str
    role: str = ""  # one of AFFIXES
    unit: str = ""
    kind: str = UNKNOWN
    whole: str = ""  # the heading without its unit


@lru_cache(maxsize=20_000)
def read_label(heading: str) -> Label:
    whole, unit = _split_unit(heading)
    tag, role = ("", role_of(whole)) if role_of(whole) in AFFIXES else _split_role(whole)
    if not unit:
        tag, unit = _split_unit(tag)
    unit = unit or unit_within(heading)
    kind = kind_of(heading if role in ("warning", "alarm") else f"{tag} {unit}", unit)
    return Label(tag, role, read_unit(unit), kind, whole)


@lru_cache(maxsize=20_000)
def unit_within(text: str) -> str:
    """A gas unit anywhere in a name, as in "CH4_LEL_T1". After a number it may be that of a limit."""
    text = plain(text)
    found = re.search(r"(?<![a-z])(lel|lfl|dgw|ueg|нкпр|ppm)(?![a-z])", text) or re.search(r"%(?!\w)", text)
    if not found or re.search(r"(?<![a-z\d])\d+ ?%? ?$", text[: found.start()]):
        return ""
    return read_unit(found[0])


@lru_cache(maxsize=20_000)
def kind_of(text: str, unit: str = "") -> str:
    """The kind that a tag, place or type names, or else that its unit leaves no doubt about."""
    if stated := next((key for key, kind in KINDS.items() if fold(text) in (fold(key), fold(kind.label))), ""):
        return stated
    words = re.sub(r"[\W_]+|(?<=[a-z0-9])(?=[一-鿿])|(?<=[一-鿿])(?=[a-z0-9])", " ", plain(text))
    unit = read_unit(unit)
    for kind, pattern in KIND_WORDS.items():
        # Methane in m3/min is a flow, and in V a signal: neither can be held to a limit.
        suits_unit = unit in KINDS[kind].units or not (is_unit(unit) if KINDS[kind].is_gas else unit in KNOWN)
        if suits_unit and re.search(pattern, words) and not (KINDS[kind].is_gas and NOT_THE_GAS.search(words)):
            return kind
    if polish := re.fullmatch(r"([A-Z]{2})\d{3,4}( .*)?", text):
        return POLISH_TYPES.get(polish[1], UNKNOWN)
    return KIND_OF_UNIT.get(unit, UNKNOWN)


def _split_unit(heading: str) -> tuple[str, str]:
    text = heading.translate(str.maketrans("（）［］，", "()[],"))
    for bracket in reversed(list(BRACKETS.finditer(text))):
        inner = bracket[1].strip()
        # "Fan (A)" names a fan; "Current (A)" states a unit.
        is_a_name = len(inner) == 1 and inner.isalpha() and bracket[0][0] == "(" and not _suits(text, inner)
        if (is_unit(inner) and not is_a_name) or inner in ("-", ""):
            return f"{text[: bracket.start()].rstrip()} {text[bracket.end() :].lstrip()}".strip(_GAPS), inner
    for gap in re.finditer(r"(?: in |[ _,/])+|(?=[%％°℃])", text):
        rest = text[gap.end() :]
        is_certain = re.match("[%°]", unicodedata.normalize("NFKC", rest)) or read_unit(rest) == "%LEL"
        if gap.start() and read_unit(rest) in KNOWN and (is_certain or _suits(text[: gap.start()], rest)):
            return text[: gap.start()], rest
    return heading, ""


def _suits(name: str, unit: str) -> bool:
    return read_unit(unit) in KINDS[kind_of(name)].units or read_unit(unit) == "ppm"


def _split_role(text: str) -> tuple[str, str]:
    call = re.fullmatch(r"(\w+)\((.+)\)", text)  # as in MAX(T1)
    if call and role_of(call[1]) in ("max", "mean", "min"):
        return call[2], role_of(call[1])
    gaps = [gap for gap in re.finditer(r"[ _./:(\[-]+", text) if gap.start()]
    for gap in gaps[-3:]:
        if (role := role_of(text[gap.end() :].rstrip(")]"))) in AFFIXES:
            return text[: gap.start()], role
    if gaps and (role := role_of(text[: gaps[0].start()])) in ("max", "mean", "min", "quality"):
        return text[gaps[0].end() :], role
    ending = next((word for word in _CHINESE if text.endswith(word)), "")
    return (text.removesuffix(ending).strip(_GAPS), role_of(ending)) if ending else (text, "")
