"""What the cells of a column of readings mean: numbers, state words, sentinels and units."""

import contextlib
import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from apps.datasets.layouts.qualities import is_alarm_word, quality_of_word
from apps.datasets.tables.numbers import NUMBER, plain_numbers, standard, to_number
from apps.datasets.tables.table import as_text, distinct
from apps.datasets.tables.units import is_unit, read_unit, unbracketed
from apps.datasets.tables.words import clean, fold
from apps.sensors.readings import Quality

# What loggers write for "no reading". The positive ones are also possible readings in a fine unit such as ppm.
LOW_SENTINELS = (-999, -999.9, -999.25, -999.99, -9999, -9999.9, -9999.99, -99999, -32767, -32768)
HIGH_SENTINELS = (9999, 9999.9, 99999, 32767, 65535)
LARGEST = 1e30
ON = "on true yes open run running 开 运行 有电 有烟 有风 zal wl praca tak ein an ja вкл да encendido si marche"
OFF = "off false no closed stop stopped 关 停 停止 无电 无烟 无风 wyl postoj nie aus nein выкл нет apagado arret"
SWITCH = {fold(word): float(words is ON) for words in (ON, OFF) for word in words.split()}


class Form(IntEnum):
    NUMBER = 0
    BLANK = 1
    WORD = 2  # a state, such as a fault, in place of a number
    SWITCH = 3  # on or off: a reading of a switch, but never a gas reading of 1 or 0
    SENTINEL = 4
    UNREADABLE = 5


class Cell(NamedTuple):
    value: float
    quality: Quality
    form: Form
    unit: str = ""


@dataclass
class Values:
    values: np.ndarray
    qualities: np.ndarray
    forms: np.ndarray
    units: np.ndarray  # positions in `unit_names`
    unit_names: list[str]

    @classmethod
    def of(cls, numbers: np.ndarray) -> "Values":
        qualities, forms, units = (np.zeros(len(numbers), np.uint8) for _ in range(3))
        return cls(numbers, qualities, forms, units, [""])

    def __getitem__(self, rows: np.ndarray) -> "Values":
        if not (self.forms.any() or self.qualities.any() or self.units.any()):
            return Values.of(self.values.take(rows))
        return Values(self.values[rows], self.qualities[rows], self.forms[rows], self.units[rows], self.unit_names)


def read_values(cells: pa.Array, decimal: str) -> Values:
    if decimal != "comma":
        # Arrow is slow to fail on a whole column, so its first cells are tried first.
        with contextlib.suppress(pa.ArrowInvalid):
            cells[:200].cast(pa.float64())
            cells = cells.cast(pa.float64())
    if cells.type == pa.float64():
        values = Values.of(cells.to_numpy(zero_copy_only=False, writable=True))
        _mark_sentinels(values)
        if cells.null_count:
            values.forms[cells.is_null().to_numpy(zero_copy_only=False)] = Form.BLANK
        return values
    texts, which = distinct(as_text(cells))
    values = Values.of(plain_numbers(texts, decimal))
    others = np.flatnonzero(np.isnan(values.values))
    for at, text in zip(others, texts.take(others).to_pylist(), strict=True):
        values.values[at], values.qualities[at], values.forms[at], unit = read_cell(text, decimal)
        if unit not in values.unit_names and len(values.unit_names) < 256:
            values.unit_names.append(unit)
        values.units[at] = values.unit_names.index(unit)
    _mark_sentinels(values)
    return values[which]


@lru_cache(maxsize=50_000)
def read_cell(text: str, decimal: str = "point") -> Cell:
    text = standard(clean(text))
    if not text:
        return Cell(np.nan, Quality.BAD, Form.BLANK)
    if not np.isnan(number := to_number(text, decimal)):
        return Cell(number, Quality.GOOD, Form.NUMBER)
    if fold(text) in SWITCH:
        return Cell(SWITCH[fold(text)], Quality.GOOD, Form.SWITCH)
    if cell := _number_with_words(text, decimal):
        return cell
    quality = quality_of_word(text)
    if quality is None or (quality <= Quality.UNCERTAIN and re.search(r"\d", text)):
        return Cell(np.nan, Quality.BAD, Form.UNREADABLE)
    if quality == Quality.GOOD:
        # "Alarm" with no number must still alarm, and "normal" with none is no measurement. A switch reads 1 and 0.
        alarming = is_alarm_word(text)
        return Cell(float(alarming), Quality.OVER_RANGE if alarming else Quality.GOOD, Form.SWITCH)
    return Cell(np.nan, Quality.BAD if quality == Quality.UNCERTAIN else quality, Form.WORD)


def _number_with_words(text: str, decimal: str) -> Cell | None:
    """Such as ">4.0", "1.62 %CH4", "1.62 (报警)" or "标校 2.0". The number in "Error 502" is no reading."""
    number = NUMBER.search(text)
    if not number:
        return None
    before, after = text[: number.start()].strip(" :("), text[number.end() :].strip()
    quality, unit = Quality.GOOD, ""
    if before in (">", ">=", "≥", "<", "<=", "≤", "~", "≈"):
        quality = Quality.OVER_RANGE if before[0] in ">≥" else Quality.UNCERTAIN
    elif before:
        if (said := quality_of_word(before)) in (None, Quality.BAD):
            return None
        quality, after = said or Quality.GOOD, after.removesuffix(")")
    for word in [after] if is_unit(after) else filter(None, re.split(r"[ ()]+|(?=[一-鿿])(?<![一-鿿])", after)):
        if is_unit(unbracketed(word)):
            unit = read_unit(word)
        elif word in ("*", "?", "!", "↑", "↓"):
            quality = quality or Quality.UNCERTAIN
        elif (said := quality_of_word(word)) is None or re.search(r"\d", word):
            return None
        else:
            quality = said or quality
    return Cell(to_number(number[0], decimal), quality, Form.NUMBER, unit)


def _mark_sentinels(values: Values) -> None:
    numbers = values.values
    if -999 < numbers.min(initial=0) <= numbers.max(initial=0) < 9999:
        return
    large = np.flatnonzero(~(np.abs(numbers) < 999) & (values.forms == Form.NUMBER))
    nothing = large[np.isin(numbers[large], LOW_SENTINELS) | ~(np.abs(numbers[large]) < LARGEST)]
    values.values[nothing], values.qualities[nothing], values.forms[nothing] = np.nan, Quality.BAD, Form.WORD
    values.forms[large[np.isin(numbers[large], HIGH_SENTINELS)]] = Form.SENTINEL
