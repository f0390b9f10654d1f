"""Numbers with either decimal mark and any thousands separator."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.datasets.tables.table import Question

GAP = "[ '’]"
NUMBER = re.compile(
    rf"[+-]?(?:[1-9]\d{{0,2}}(?:(?:{GAP}\d{{3}})+(?:[.,]\d+)?|(?:,\d{{3}})+\.\d+|(?:\.\d{{3}})+,\d+"
    r"|(?:,\d{3}){2,}|(?:\.\d{3}){2,})|(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)",
    re.ASCII,
)
# One mark before exactly three digits may be a decimal mark or a thousands separator.
TWO_WAYS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
DECIMAL_MARKS = {"point": "A point: 1,234 is over a thousand", "comma": "A comma: 1,234 is a little over one"}


def standard(text: str) -> str:
    """Full-width digits and typographic or accountants' minus signs as a program would write them."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace("–", "-")
    negative = re.fullmatch(r"\(([\d., ]+)\)|(\d[\d., ]*)-", text)
    return f"-{negative[1] or negative[2]}" if negative else text


def is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(standard(text)))


def to_number(text: str, decimal: str) -> float:
    """NaN for text that is no number. `decimal` is "point", "comma", or "" where the file has not shown which."""
    text = standard(text)
    if not NUMBER.fullmatch(text):
        return np.nan
    if not re.match(TWO_WAYS, text):
        mark = _own_mark(text)
    elif decimal or "," not in text:
        mark = decimal or "point"
    else:
        raise _which_mark(text)
    text = re.sub(GAP, "", text)
    return float(text.replace(".", "").replace(",", ".") if mark == "comma" else text.replace(",", ""))


def plain_numbers(texts: pa.Array, decimal: str) -> np.ndarray:
    """The quick way for ordinary numbers. It leaves NaN where a cell needs `to_number` or holds words."""
    texts = pc.ascii_trim_whitespace(texts)
    usable = pc.not_equal(texts, "")
    if decimal == "comma":
        usable = pc.and_not(usable, pc.match_substring(texts, "."))
        texts = pc.replace_substring(texts, ",", ".")
    with contextlib.suppress(pa.ArrowInvalid):
        return _cast(texts, usable)
    return _cast(texts, pc.and_(usable, pc.match_substring_regex(texts, PLAIN)))


def find_decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark that these cells show, or "" if they show none or both."""
    numbers = [match[0] for cell in set(cells) if (match := NUMBER.match(standard(cell).lstrip("<>= ")))]
    unclear = [number for number in numbers if re.match(TWO_WAYS, number)]
    marks = {_own_mark(number) for number in set(numbers) - set(unclear)} - {""}
    if unclear and not marks and separator == ";":
        raise _which_mark(min(unclear))
    return marks.pop() if len(marks) == 1 else ""


def _own_mark(number: str) -> str:
    marks = re.findall("[.,]", number)
    if not marks:
        return ""
    repeated = len(marks) > 1 and marks[0] == marks[-1]
    return "comma" if (marks[-1] == ",") != repeated else "point"


def _which_mark(text: str) -> Question:
    return Question(f"“{text}” can be read in two ways. Which is the decimal mark?", "decimal", DECIMAL_MARKS)


def _cast(texts: pa.Array, usable: pa.Array) -> np.ndarray:
    numbers = pc.if_else(usable, texts, "nan").cast(pa.float64()).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)
