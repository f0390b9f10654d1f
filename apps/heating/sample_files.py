"""Gas samples as laboratories and tube-bundle systems export them: a row for each, and a column for each gas."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from apps.datasets.tables import limits
from apps.datasets.tables.files import naming, open_tables
from apps.datasets.tables.moments import read_moments, shown_order
from apps.datasets.tables.numbers import standard, to_number
from apps.datasets.tables.plain import PlainTable
from apps.datasets.tables.table import Question, Table
from apps.datasets.tables.words import fold, role_of
from apps.datasets.tables.zones import find_zone, plausible, to_utc
from apps.heating.gases import LABELS, PPM_PER_PERCENT, UNITS, Gases
from apps.heating.samples import Batch, first_fault
from minesafety.epoch import DAY
from minesafety.refusal import Refusal

MOST_BYTES = 32 * limits.MB
MOST_SAMPLES = 200_000
NAMES = {
    "o2": "o2|oxygen|氧气?|tlen|sauerstoff|кислород",
    "co2": "co2|carbondioxide|二氧化碳",
    "ch4": "ch4|methane|甲烷|瓦斯|metan|methan|метан",
    "co": "co|carbonmonoxide|一氧化碳",
    "h2": "h2|hydrogen|氢气?|wodor|wasserstoff|водород",
    "n2": "n2|nitrogen|氮气?|azot|stickstoff|азот",
    "airflow": "airflow|flow|(air)?quantity|风量",
}
PERCENT = "vol|vv|byvolume|pct|percent"
FLOW_UNITS = {"m3s": 1, "m3min": 1 / 60, "m3h": 1 / 3600, "cfm": 0.000471947}
POINT = re.compile(
    "(sampl(e|ing))?(point|location|place)(name|id|no)?|tube(no|id|number|name)?|(取样|采样)(地)?点|地点"
)
TIME = re.compile("(sampled?|sampling|取样|采样)?(date|time|datetime|at|时间|日期)(sampled|taken)?|sampled")
NOTE = re.compile("notes?|comments?|remarks?|备注|uwagi")
NOT_MEASURED = {"", "na", "nan", "null", "none", "nm", "fault", "error", "bad"}
NOT_DETECTED = {"nd", "bdl", "nil", "notdetected", "未检出"}


@dataclass(frozen=True)
class Options:
    point: str = ""  # for a file that names none
    trace_unit: str = ""  # of CO and H₂, where the file does not say
    date_order: str = ""
    decimal: str = ""


def read_samples(path: Path, timezone: str, options: Options, name: str = "") -> list[Batch]:
    """A batch for each sheet or archive member with gases in it. One bad row refuses the file."""
    limits.check_size(name or path.name, path.stat().st_size if path.is_file() else 0, MOST_BYTES)
    with open_tables(path, name) as contents:
        tables = [table for table in contents.tables if _gas_columns(table).keys() - {"airflow"}]
        if not tables:
            found = ", ".join(filter(None, contents.tables[0].headings))[:200] or "none"
            raise Refusal(f"{name or path.name}: No column is a gas such as O2, CO2, CH4 or CO. They are: {found}.")
        left = MOST_SAMPLES
        with naming(name or path.name):
            for batch in (batch for table in tables for batch in table.batches()):
                if (left := left - len(batch)) < 0:
                    raise Refusal(f"It has more than the limit of {MOST_SAMPLES:,} samples. Split it.")
        return [_read(table, timezone, options) for table in tables]


def _read(table: Table, timezone: str, options: Options) -> Batch:
    with naming(table.name):
        try:
            return Sheet(table, options).batch(timezone)
        except Question as question:
            choices = " or ".join(question.choices)
            raise Refusal(f"{question} (With a command: --{question.field.replace('_', '-')} {choices}.)") from None


class Sheet:
    def __init__(self, table: Table, options: Options) -> None:
        plain = PlainTable(table)
        self.table, self.options, self.rows = table, options, plain.batch
        self.decimal = options.decimal or plain.decimal_mark()

    def batch(self, timezone: str) -> Batch:
        columns = {name: self._amounts(name, *place) for name, place in _gas_columns(self.table).items()}
        filled = np.flatnonzero(np.any([~np.isnan(columns[name][0]) for name in columns if name != "airflow"], axis=0))
        if not len(filled):
            raise Refusal("No row gives a gas.")
        self.rows = self.rows.take(filled)
        amounts, over_range = ({name: pair[at][filled] for name, pair in columns.items()} for at in (0, 1))
        gases = Gases.of(self._times(timezone), amounts, over_range)
        if fault := first_fault(gases):
            raise Refusal(f"Row {self.rows.rows[fault[0]]}: {fault[1]}")
        return Batch(self._points(), gases, next(iter(self._columns(NOTE)), [""] * len(gases)))

    def _columns(self, pattern: re.Pattern[str], role: str = "") -> list[list[str]]:
        headings = enumerate(self.table.headings)
        return [
            self.rows.texts(at)
            for at, text in headings
            if pattern.fullmatch(fold(text)) or (role and role_of(text) == role)
        ]

    def _points(self) -> list[str]:
        """A tube's place is a better name than its number."""
        columns = self._columns(POINT) or self._columns(POINT, "name") or self._columns(POINT, "tag")
        usual = self.options.point.strip() or self.table.titled("name") or self.table.titled("tag")
        if not columns and not usual:
            raise Refusal("There is no column “point”. Add one, or name the sampling point (with a command, --point).")
        named = max(columns, key=lambda cells: any(cell and not cell.isdecimal() for cell in cells), default=None)
        points = [" ".join(cell.split()) or usual for cell in named or [""] * len(self.rows)]
        for at, point in enumerate(points):
            if not 0 < len(point) <= 100 or not point.isprintable():
                raise Refusal(f"Row {self.rows.rows[at]}: A sampling point needs a name of 1 to 100 characters.")
        return points

    def _times(self, timezone: str) -> np.ndarray:
        """From one column, or from a date's and a time of day's."""
        columns = [pa.array(cells) for cells in self._columns(TIME, "time")]
        if not columns:
            raise Refusal("There is no column “time”.")
        parts = [read_moments(cells, self.options.date_order or shown_order(cells)) for cells in columns]
        at = next((at for at, part in enumerate(parts) if part.dated.any()), 0)
        moments, readable = parts[at], plausible(parts[at])
        clock = next((at for at, part in enumerate(parts) if part.valid.any() and not part.dated.any()), None)
        if clock is not None and not (moments.ms % DAY)[readable].any():
            moments.ms = moments.ms + parts[clock].ms
            at, readable = (clock, parts[clock].valid) if readable.all() else (at, readable)
        if not readable.all():
            row = int(readable.argmin())
            raise Refusal(f"Row {self.rows.rows[row]}: “{columns[at][row].as_py()[:60]}” is not a date and time.")
        return to_utc(moments, find_zone(timezone))[0]

    def _amounts(self, name: str, column: int, unit: str) -> tuple[np.ndarray, np.ndarray]:
        """In our unit, and which are given as "more than"."""
        texts = self.rows.texts(column)
        cells = {text: self._cell(text) for text in set(texts)}
        if wrong := [at for at, text in enumerate(texts) if np.isinf(cells[text][0])]:
            place = f"Row {self.rows.rows[wrong[0]]}, column “{self.table.headings[column]}”"
            raise Refusal(f"{place}: “{texts[wrong[0]][:60]}” is not a number.")
        unit = unit or self._assumed_unit(name, [value for value, own in cells.values() if not own and value > 0])
        scaled = {text: round(value * _factor(name, own or unit), 9) for text, (value, own) in cells.items()}
        return np.array([scaled[text] for text in texts]), np.array([standard(text).startswith(">") for text in texts])

    def _cell(self, text: str) -> tuple[float, str]:
        """Its number and its own unit, if it has one. "<2" counts as 2, which errs on the safe side."""
        number, has_unit = re.subn(r"(?i)\s*(%|ppm)$", "", standard(text).lstrip("<>=≤ "))
        if fold(text) in NOT_MEASURED | NOT_DETECTED:
            return 0.0 if fold(text) in NOT_DETECTED else np.nan, ""
        value = to_number(number, self.decimal)
        return value if np.isfinite(value) else np.inf, ("%" if "%" in standard(text) else "ppm") if has_unit else ""

    def _assumed_unit(self, name: str, values: list[float]) -> str:
        """CO in % that is read as ppm would hide a fire, so it is never guessed."""
        if UNITS[name] != "ppm":
            return "m3s" if name == "airflow" else "%"
        if self.options.trace_unit or not values or max(values) > 100:
            return self.options.trace_unit or "ppm"
        advice = f"Head its column “{name.upper()} (ppm)” or “{name.upper()} (%)”, or choose the unit."
        raise Question(f"{LABELS[name]} could be in ppm or %. {advice}", "trace_unit", {"ppm": "ppm", "%": "%"})


def _gas_columns(table: Table) -> dict[str, tuple[int, str]]:
    """Each one's place, and its unit if the header gives one."""
    found: dict[str, tuple[int, str]] = {}
    for at, heading in enumerate(table.headings):
        text = f"{heading} {table.units[at] if table.units else ''}"
        words = fold(standard(text).replace("%", "pct"))
        for name, spellings in NAMES.items():
            units = "|".join(FLOW_UNITS) if name == "airflow" else f"ppmv?|{PERCENT}"
            if named := re.fullmatch(f"(?:{spellings})+(?:浓度|conc|concentration)?(?P<unit>{units})*", words):
                if name in found:
                    raise Refusal(f"{table.name}: More than one column is {LABELS[name]}. Keep one.")
                unit = named["unit"] or ""
                found[name] = at, "%" if re.fullmatch(PERCENT, unit) else unit.removesuffix("v")
            elif re.fullmatch(f"(?:{spellings})(pctlel|lel|lelpct|mgm3|ppb)", words):
                raise Refusal(f"{table.name}: The column “{heading}” must be in % by volume or in ppm.")
    return found


def _factor(name: str, unit: str) -> float:
    if name == "airflow":
        return FLOW_UNITS.get(unit, np.nan)
    return 1 if unit == UNITS[name] else PPM_PER_PERCENT if unit == "%" else 1 / PPM_PER_PERCENT
