"""What each column of a table of runs holds, and its cells as numbers or labels."""

from unicodedata import normalize

import numpy as np
import pyarrow as pa

from apps.datasets.tables.files import naming
from apps.datasets.tables.header import cell_type
from apps.datasets.tables.numbers import is_number, plain_numbers, to_number
from apps.datasets.tables.plain import PlainTable
from apps.datasets.tables.table import as_text, distinct, texts_of
from apps.datasets.tables.words import BRACKETS, clean, fold, role_of
from apps.equipment.layouts.runs import FAULT, LARGEST_VALUE, NORMAL
from minesafety.refusal import Refusal

# Within a role, the likeliest first. None of these is taken for a signal, which would give the answer away.
ROLES = {
    "unit": """unit unitid unitnumber unitnr unitno machine machineid engine engineid engineno asset assetid equipment
        run runid simulationrun 设备 设备编号 maszyna""",
    "cycle": "cycle cycles timecycles timeincycles cycleno cyclenumber step sample 周期 cykl",
    "label": """label fault faulttype faultnumber failuretype failuremode class anomaly failure machinefailure passfail
        target 标签 故障 故障类型 usterka""",
    "life": "remaininglife rul remainingusefullife lifeleft 剩余寿命",
    "idle": "changepoint id unnamed0 index row rowid udi",
}
MISSING = {"", "nan", "na", "null", "none", "missing", "nat"}
HEALTHY = {"normal", "ok", "healthy", "good", "pass", "no", "false", "none", "nofault", "nofailure", "正常"}
UNHEALTHY = {"true", "yes", "fail", "failed", "faulty", "fault", "anomaly"}


class Columns:
    def __init__(self, plain: PlainTable) -> None:
        self.plain, self.headings = plain, plain.table.headings
        keys = [fold(BRACKETS.sub("", heading)) for heading in self.headings]
        found = {
            role: [at for word in words.split() for at, key in enumerate(keys) if key == word]
            for role, words in ROLES.items()
        }
        timed = [at for at, heading in enumerate(self.headings) if role_of(heading) == "time"]
        # By its heading alone, “dT” would be a time.
        found["time"] = [at for at in timed if cell_type(self.texts(at)[0]) != "number"]
        if not found["unit"] and "id" in keys and found["cycle"]:
            found["unit"] = [keys.index("id")]
        if not found["cycle"]:
            found["cycle"] = [at for at in timed if at not in found["time"] and keys[at].startswith("time")]
        self.roles = {role: columns[0] for role, columns in found.items() if columns}
        taken = {at for columns in found.values() for at in columns}
        self.others = [at for at, key in enumerate(keys) if key and at not in taken]
        unread = taken - {*self.roles.values(), *found["time"]} | {*found["idle"]} - {self.roles.get("unit")}
        self.unread = [self.headings[at] for at in sorted(unread)]
        self.time_columns = found["time"]
        with naming(plain.table.name):
            self.decimal = plain.decimal_mark()

    def texts(self, column: int) -> np.ndarray:
        return np.array(texts_of(self.plain.batch.columns[column]), object)

    def numbers(self, column: int) -> np.ndarray:
        """NaN where a cell is blank or says that it is missing."""
        texts, which = distinct(as_text(self.plain.batch.columns[column]))
        numbers = plain_numbers(texts, self.decimal)
        for at in np.flatnonzero(np.isnan(numbers)):
            text = clean(texts[at].as_py())
            with naming(self.plain.table.name):
                numbers[at] = to_number(text, self.decimal)
            if np.isnan(numbers[at]) and fold(text) not in MISSING:
                raise self.refusal(which == at, column, "is not a number")
        if (huge := np.abs(numbers) > LARGEST_VALUE).any():
            raise self.refusal(huge[which], column, "is too large to be a reading")
        return numbers[which]

    def is_words(self, column: int) -> bool:
        """Whether it holds remarks or names, rather than numbers with a slip among them."""
        cells = (text for text in self._distinct(column) if fold(text) not in MISSING)
        first = next(cells, None)
        return first is not None and not is_number(first) and not any(map(is_number, cells))

    def times(self, timezone: str, date_order: str) -> np.ndarray:
        """In ms. A date and a time of day in columns of their own are added up."""
        names = [self.headings[column] for column in self.time_columns[:2]]
        parts = [self.plain.seconds(name, timezone=timezone, date_order=date_order) for name in names]
        is_split = len(parts) == 2 and min(part.max() for part in parts) <= 86_400
        return np.round(1000 * (parts[0] + parts[1] if is_split else parts[0])).astype(np.int64)

    def labels(self, column: int) -> np.ndarray:
        texts, which = distinct(as_text(self.plain.batch.columns[column]))
        return np.array(spelt_labels([clean(text) for text in texts.to_pylist()]), str)[which]

    def refusal(self, faulty: np.ndarray, column: int, complaint: str) -> Refusal:
        row = int(faulty.argmax())
        where = f"{self.plain.table.name}: Row {self.plain.batch.rows[row]}, column “{self.headings[column]}”"
        return Refusal(f"{where}: “{self.texts(column)[row][:80]}” {complaint}.")

    def _distinct(self, column: int) -> list[str]:
        cells: pa.Array = self.plain.batch.columns[column]
        return [clean(text) for text in distinct(as_text(cells))[0][:200].to_pylist()]


def spelt_labels(texts: list[str]) -> list[str]:
    """Health is `normal` however it is spelt, 0 and -1 included. Among only those, 1 is plainly `fault`."""
    numbers = [to_number(text, "point") for text in texts]
    is_binary = not any(number > 1 for number in numbers)

    def spelt(text: str, number: float) -> str:
        if fold(text) in HEALTHY or number <= 0:
            return NORMAL
        if fold(text) in UNHEALTHY or (number > 0 and is_binary):
            return FAULT
        return f"{FAULT} {number:02g}" if number > 0 else "" if fold(text) in MISSING else fault_name(text)

    return list(map(spelt, texts, numbers))


def fault_name(text: str) -> str:
    return " ".join(normalize("NFKC", text).lower().split()).rstrip(".。")[:60]
