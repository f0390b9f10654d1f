"""Quality words and codes. The same code means opposite things in different systems, so codes are never guessed."""

import re
from functools import lru_cache

import numpy as np

from apps.datasets.tables.numbers import to_number
from apps.datasets.tables.words import fold, plain
from apps.sensors.readings import Quality

CODE_SYSTEMS = {
    "opc_da": "OPC DA or AVEVA OPCQuality: 192 is good, 0 is bad",
    "aveva": "AVEVA or Wonderware Quality: 0 is good, 1 is bad",
    "ignition": "Ignition 8: 0 and 192 are good, 512 and above are bad",
    "wincc": "WinCC Validity: 1 is good, all else is bad",
    "sparkplug": "Sparkplug B: 192 is good, 0 is bad, 500 is stale",
    "cdss": "Chinese CDSS status: 0 is good, 1 and 2 are real alarms, 4 is calibration",
    "opc_ua": "OPC UA status code: 0 is good",
    "ignore": "These are not quality codes: take every reading as good",
}
NAMED_BY = {"opcua": "opc_ua", "opc": "opc_da", "validity": "wincc", "wincc": "wincc", "cdss": "cdss"}
NAMED_BY |= {"ignition": "ignition", "sparkplug": "sparkplug", "aveva": "aveva", "wonderware": "aveva"}

# Columns of yes or no beside a value, and what yes means.
FLAGS = dict.fromkeys(("questionable", "isquestionable", "substituted", "uncertain"), Quality.UNCERTAIN)
FLAGS |= dict.fromkeys(("bad", "isbad", "fault", "error", "invalid"), Quality.BAD)
FLAGS |= {"calibration": Quality.CALIBRATION, "calibrating": Quality.CALIBRATION, "overrange": Quality.OVER_RANGE}
YES, NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0", "none", ""}

# The first that matches wins, so that "Bad: over range" alarms and "not good" is not good.
WORDS = {
    Quality.OVER_RANGE: r"over ?(range|flow|load|scale)|^(ovr|ol|over)$|above range|out of range high|超量程|溢出|上溢"
    r"|przekroczenie zakresu|uberlauf|bereichsuberschreitung|выше диапазона|зашкал|sobre ?rango",
    Quality.CALIBRATION: r"calib|^cal$|bump test|标校|调校|校准|校验|标定|kalib|wzorcow|калибр|поверк|etalonn",
    Quality.UNCERTAIN: r"uncertain|doubt|question|suspect|substitut|estimat|interpol|manual|可疑|不确定|niepewn|watpliw"
    r"|unsicher|сомнит|неопредел|incierto|dudoso|incertain",
    Quality.BAD: r"bad|fail|fault|error|^err\b|invalid|time ?out|stale|off ?line|scan off|shut ?down|configure|gated"
    r"|^(not?|under|out of|unit|intf|pt|comm|arc|access|calc|i/o)\b|disconn|lost|missing|underrange|maint|disabled"
    r"|^(n/?a|n\.a\.|n/?d|nan|nat|false|null|none|nil|[+-]?inf(inity)?|[-–—?*#/\\.x]+|#.*|\$rt .*|-?1\.#.*)$"
    r"|断线|故障|负漂|中断|无效|无数据|离线|异常|暂停|不巡检|未知|失败|掉线|^无$|awaria|blad|brak|uszkodz|^zl[ay]$|nieprawid"
    r"|fehler|storung|ungultig|ausfall|schlecht|^kein|ошибк|обрыв|отказ|неисправ|^нет |недостов|плох"
    r"|fall[ao]|^mal[ao]$|^sin |defaut|erreur|mauvais",
    Quality.GOOD: r"^good|^(ok|okay|normal|valid|true|g|online|active|healthy|high|low|hi|lo|hihi|lolo)$"
    r"|正常|dobr[ay]|prawidlow|norma"
    r"|poprawn|^gut$|gultig|норм|хорош|достов|^buen[ao]$|^bon(ne)?$|valid[oae]|复电",
}
# The system's own alarm is a real reading, not a fault.
ALARM = re.compile(
    r"alarm|warn|trip|cut ?off|报警|预警|断电|超限|ostrzez|wylaczen|przekrocz|тревог|авари|предупр|превыш"
)
_WORDS = {quality: re.compile(pattern) for quality, pattern in WORDS.items()}
# Where two columns speak of one reading, the later of these wins.
_PRECEDENCE = np.argsort([Quality.GOOD, Quality.UNCERTAIN, Quality.BAD, Quality.CALIBRATION, Quality.OVER_RANGE])


def system_named_by(heading: str) -> str:
    return next((system for word, system in NAMED_BY.items() if word in fold(heading)), "")


def quality_of_flag(text: str, heading: str) -> Quality | None:
    """Under "Fault" or "Alarm state", "false" and "none" are good news."""
    flag = FLAGS.get(fold(heading))
    if plain(text) not in YES | NO or not (flag or is_alarm_word(heading)):
        return None
    return flag if flag and plain(text) in YES else Quality.GOOD


def is_alarm_word(text: str) -> bool:
    return bool(ALARM.search(plain(text))) and not re.match(r"(no|kein|brak|sin)\b|нет|[无未]", plain(text))


@lru_cache(maxsize=10_000)
def quality_of_word(text: str) -> Quality | None:
    words = plain(text).replace("_", " ").strip()
    if words in ("no alarm", "no error", "no fault", "馈电异常", "开", "停", "关"):
        return Quality.GOOD
    found = next((quality for quality, pattern in _WORDS.items() if pattern.search(words)), None)
    return Quality.GOOD if found is None and ALARM.search(words) else found


def read_code(text: str) -> int | None:
    if re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", text):
        return int(text, 16)
    number = to_number(text, "point")
    return int(number) if number.is_integer() else None


def quality_of_code(code: int, system: str) -> Quality:
    if system == "opc_da":
        if code & 0xFF == 0x56:  # uncertain, engineering units exceeded, at the high limit
            return Quality.OVER_RANGE
        return {0xC0: Quality.GOOD, 0x40: Quality.UNCERTAIN}.get(code & 0xC0, Quality.BAD)
    if system == "opc_ua":
        return (Quality.GOOD, Quality.UNCERTAIN, Quality.BAD, Quality.BAD)[code >> 30 & 3]
    if system == "ignition":
        return (Quality.GOOD, Quality.UNCERTAIN, Quality.BAD)[min((code & 0xFFFF) // 256, 2)]
    if system == "aveva":
        return {0: Quality.GOOD, 1: Quality.BAD}.get(code, Quality.UNCERTAIN)
    if system == "cdss":
        return _of_cdss_status(code)
    return Quality.GOOD if system == "ignore" or code == {"wincc": 1, "sparkplug": 192}[system] else Quality.BAD


def combine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.where(_PRECEDENCE[first] >= _PRECEDENCE[second], first, second) if first.any() else second


def _of_cdss_status(bits: int) -> Quality:
    """1 alarm, 2 cut-off, 4 calibration, 8 over range; 16 and above are faults and pauses."""
    if bits & 8:
        return Quality.OVER_RANGE
    if bits & 4:
        return Quality.CALIBRATION
    return Quality.GOOD if 0 <= bits < 4 else Quality.BAD
