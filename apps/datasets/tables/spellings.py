"""How a date or time is spelt, worked out from its shape: the text with every digit replaced by 0."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache

from apps.datasets.tables.words import fold

MONTHS = [
    "jan ene sty янв gen січ oca",
    "feb fev lut фев лют sub",
    "mar mrz mae мар бер",
    "apr abr avr kwi апр кві nis",
    "may mai maj mag mei маи мая тра",
    "jun juin cze июн giu чер haz",
    "jul juil lip июл lug лип tem",
    "aug ago aou sie авг сер agu",
    "sep set wrz сен вер eyl",
    "oct okt out ott paz окт жов eki",
    "nov lis ноя лис kas",
    "dec dez dic des gru дек гру ara",
]
_MONTHS = {start: number for number, starts in enumerate(MONTHS, 1) for start in starts.split()}
# Hours ahead of UTC. CST, IST and the like name several zones, so they are left to the zone that the user chose.
ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "sast": 2, "eest": 3, "msk": 3}
ZONES |= {"awst": 8, "aest": 10, "aedt": 11}
ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
FILLER = re.compile(
    r"t|r|г|de|del|at|um|uhr|h|cst|ist|bst|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    r"|mo|di|mi|do|fr|sa|so|(mon|diens|donners|frei|sams|sonn)tag|mittwoch|(星期|周)."
)

_D, _YEAR, _NAME = "0{1,2}", "(?P<year>0000|00)(?!0)", r"(?P<name>[^\W\d_]{3,})\.?"
_FRACTION = r"(?:[.,:](?P<fraction>0+))?"
CLOCK = re.compile(
    rf"(?<![0:])(?P<hour>{_D})[:时時点h](?P<minute>{_D})(?:[:分](?P<second>{_D}){_FRACTION}秒?|分)?(?!0)|(?P<whole>{_D})[时時点]"
)
BARE_CLOCK = re.compile(rf"(?<=[ t_-])(?P<hour>{_D})[.-]?(?P<minute>00)(?:[.-]?(?P<second>00){_FRACTION})?(?!0)")
OFFSET = re.compile(r"\s*(?:utc|gmt)?\s*(?P<sign>[+-])(?P<zone_hour>0{1,2})(?::?(?P<zone_minute>00))?(?![0/.-])")
INTERVAL_END = re.compile(r"\s*[-–~至]\s*([0/.-]{8,10} )?0{1,2}:00(:00)?\s*$")
HALF_DAY = re.compile(r"(?<![a-z])(?P<half>[ap])\.? ?m\b\.?|(?P<chinese>上午|下午)")
DATES = [
    re.compile(f"(?<!0){pattern}")
    for pattern in (
        rf"(?P<year>0000) ?[-/._年] ?(?P<month>{_D}) ?[-/._月] ?(?P<day>{_D})(?!0)[日号]?",
        rf"(?P<year>00)年(?P<month>{_D})月(?P<day>{_D})[日号]?",
        rf"(?P<year>0000)[-/. ]{_NAME}[-/. ](?P<day>{_D})(?!0)",
        rf"(?P<day>{_D})(?:st|nd|rd|th)?[-/. ]*(?:de )?{_NAME}[-/, ]*(?:del? )?{_YEAR}",
        rf"{_NAME}[-/ ]+(?P<day>{_D})(?:st|nd|rd|th)?[-/, ]+{_YEAR}",
        rf"(?P<first>{_D})[-/.] ?(?P<middle>{_D})[-/.] ?{_YEAR}",
        r"(?P<year>0000)(?P<month>00)(?P<day>00)(?!0)",
    )
]
COMPACT = re.compile(
    r"\s*(?P<year>0000)(?P<month>00)(?P<day>00)(?:(?P<hour>00)(?P<minute>00)(?:(?P<second>00)\.?(?P<fraction>000)?)?)?"
    r"(?:\.0)?\s*"
)
COUNT = re.compile(r"\s*(?P<count>0+)(?:[.,](?P<fraction>0+))?\s*")
# What a count measures, by its number of digits. The ranges do not overlap between 1980 and 2100.
COUNTS = {1: "day fraction", 5: "serial", 9: "s", 10: "s", 11: "wincc", 13: "ms", 16: "us", 19: "ns"}


@dataclass
class Spelling:
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)  # where each field's digits lie, in UTF-8 bytes
    month: int = 0  # where it is named
    half_day: str = ""  # "a" or "p"
    zone_sign: int = 0
    zone_hours: int | None = None  # where the zone is named
    count: str = ""  # one of COUNTS

    @property
    def has_date(self) -> bool:
        return "year" in self.spans or self.count not in ("", "day fraction")

    @property
    def has_clock(self) -> bool:
        return "hour" in self.spans or "fraction" in self.spans or self.count not in ("", "serial")


def spelling_in(text: str) -> Spelling | None:
    return spelling_of(re.sub(r"\d", "0", unicodedata.normalize("NFKC", text)))


@lru_cache(maxsize=10_000)
def spelling_of(shape: str) -> Spelling | None:
    shape = re.sub(r"(?<=0000) \(\D+\)$", "", shape)  # JavaScript names the zone after its offset
    if len(shape) > 60 or "0" not in shape:
        return None
    scan = _Scan(shape)
    if scan.take(COMPACT.fullmatch(scan.rest)):
        return scan.spelling
    if counted := scan.take(COUNT.fullmatch(scan.rest)):
        scan.spelling.count = COUNTS.get(len(counted["count"]), "")
        return scan.spelling if scan.spelling.count else None
    scan.take_zone_name()
    clock = scan.take_clock(CLOCK)
    date = scan.take_date()
    if date and not clock:
        scan.take_clock(BARE_CLOCK)
    words = re.findall(r"[^\W_]+", scan.rest)
    return scan.spelling if (date or clock) and all(FILLER.fullmatch(word) for word in words) else None


class _Scan:
    """Blanks out each part that it recognises, so that the others keep their places."""

    def __init__(self, shape: str) -> None:
        self.shape, self.spelling = shape, Spelling()
        self.rest = "".join(letter.lower()[0] for letter in shape)

    def take(self, match: re.Match[str] | None) -> re.Match[str] | None:
        if match:
            for name, text in match.groupdict().items():
                if text and text[0] == "0":
                    start = len(self.shape[: match.start(name)].encode())
                    self.spelling.spans["hour" if name == "whole" else name] = (start, start + len(text))
            self.rest = self.rest[: match.start()] + " " * len(match[0]) + self.rest[match.end() :]
        return match

    def take_zone_name(self) -> None:
        for word in re.finditer("[a-z]+", self.rest):
            if word[0] in ZONES or word[0] in ("cst", "ist", "bst"):
                self.take(word)
                self.spelling.zone_hours = ZONES.get(word[0])

    def take_clock(self, pattern: re.Pattern[str]) -> bool:
        clock = self.take(pattern.search(self.rest))
        if not clock:
            return False
        if half := self.take(HALF_DAY.search(self.rest)):
            self.spelling.half_day = half["half"] or ("a" if half["chinese"] == "上午" else "p")
        # An interval is timed by its start. Only ISO 8601's T tells 08:00-09:00 from a time nine hours behind UTC.
        is_iso = bool(clock["second"]) or self.rest[: clock.start()].endswith("t")
        interval = INTERVAL_END.match(self.rest, clock.end())
        if interval and not (is_iso and re.fullmatch(r" *-0{1,2}:00 *", interval[0])):
            self.take(interval)
        if offset := self.take(OFFSET.match(self.rest, clock.end())):
            self.spelling.zone_sign = -1 if offset["sign"] == "-" else 1
        return True

    def take_date(self) -> bool:
        for pattern in DATES:
            if match := pattern.search(self.rest):
                name = fold(match.groupdict().get("name") or "")
                self.spelling.month = _MONTHS.get(name[:4]) or _MONTHS.get(name[:3], 0)
                if self.spelling.month or not name:
                    return bool(self.take(match))
        return False
