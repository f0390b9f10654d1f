"""Units as headers and cells spell them."""

import re
import unicodedata

from apps.datasets.tables.words import BRACKETS, plain
from apps.sensors.kinds import KINDS, tidy_unit

KNOWN = {unit for kind in KINDS.values() for unit in kind.units}
# Units of things that have no kind of their own, so that they are still told apart from names.
OTHER = re.compile(r"[km]?(v|w|wh|hz|n|g)|rpm|db|[cm]?m|t|ppb|m3|mm ?(h2o|hg|wg)|inwg|cfm|(m3|[km]?g|l|t|m|mm)/\w{1,3}")
EXPLOSIVE_LIMIT = re.compile(r"%? ?(ch4 ?)?(lel|lfl|dgw|ueg|lie|нкпр|нпв)( ?%| ?ch4)?")
BY_VOLUME = re.compile(r"(% ?(ch4|сн4|vol|v/v|obj|об|by vol)|(vol|об|ch4|v/v)\W{0,2}%)(ume)?\.?( ?(ch4|д\.?))?")
CYRILLIC = {"м/с": "m/s", "мг/м3": "mg/m3", "па": "Pa", "кпа": "kPa", "гпа": "hPa", "мпа": "MPa", "°с": "°C"}


def unbracketed(text: str) -> str:
    inner = BRACKETS.fullmatch(unicodedata.normalize("NFKC", text))
    return inner[1].strip() if inner else text


def read_unit(text: str) -> str:
    """Our spelling of a unit that we know, or else the text as it is."""
    text = unbracketed(text.strip())
    lower = plain(text)
    if EXPLOSIVE_LIMIT.fullmatch(lower):
        return "%LEL"
    if BY_VOLUME.fullmatch(lower):
        return "%"
    return "" if text in ("-", "–", "/", "无") else CYRILLIC.get(lower) or tidy_unit(text)


def is_unit(text: str) -> bool:
    return read_unit(text) in KNOWN or bool(OTHER.fullmatch(plain(text)))
