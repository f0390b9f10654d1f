"""Live readings as JSON, over HTTP or MQTT: the valid rows become a batch, and the others get a reason."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.sensors.models import LONGEST_TAG
from apps.sensors.readings import CLOCK_ERROR, Quality, Readings, from_ms, to_ms
from apps.sensors.store import Batch
from apps.sites.models import Site
from minesafety.refusal import Refusal
from minesafety.screening import load_json

MOST_ROWS, MOST_BYTES = 100_000, 20 * 2**20
QUALITIES = {quality.word: int(quality) for quality in Quality}
IN_THE_FUTURE = "is in the future. Check the sender's clock and time zone."
# From 2001 to 2286 a time since 1970 has ten digits in seconds, and thirteen in milliseconds.
EPOCH_SCALES = {10: 1000, 13: 1}
RECENT = 900_000  # ms


@dataclass
class Rows:
    tags: list[str]
    batch: Batch  # whose owners are positions in `tags`
    refused: dict[int, str]  # by index


def load(payload: bytes | bytearray) -> Any:
    if len(payload) > MOST_BYTES:
        raise Refusal(f"A batch holds at most {MOST_BYTES // 2**20} MB. Send fewer readings at a time.")
    return load_json(payload)


def check_size(rows: Any) -> None:
    if not isinstance(rows, list) or len(rows) > MOST_ROWS:
        raise Refusal(f"Send a list of at most {MOST_ROWS:,} readings, each with a sensor, a time and a value.")


def read_rows(site: Site, rows: list[Any], now: int) -> Rows:
    tags: dict[str, int] = {}
    times: dict[Any, int] = {}  # most of a batch's rows share their time
    found, refused = [], {}
    for index, row in enumerate(rows):
        try:
            tag, written, value = row["sensor"], row["time"], row["value"]
            if (time := times.get(written)) is None:
                time = times[written] = _time(site, written, now)
            quality = _quality(row["quality"]) if "quality" in row else 0
            if type(value) is not float or not math.isfinite(value):
                value, quality = _unusual_value(value, quality)
            found.append((tags.setdefault(_tag(tag), len(tags)), time, value, quality))
        except (KeyError, TypeError, RecursionError):
            refused[index] = "A reading needs a sensor, a time and a value."
        except Refusal as refusal:
            refused[index] = printable(str(refusal))
    owners, *columns = zip(*found, strict=True) if found else ([],) * 4
    return Rows(list(tags), Batch.sorted(np.array(owners, np.int64), Readings.of(*columns)), refused)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text[:500])


def repeated_by(site: Site, now: int) -> int:
    """During the second pass of the hour in which clocks go back, the milliseconds since the first. Otherwise 0."""
    local = from_ms(now).astimezone(site.zone)
    return now - to_ms(local.replace(fold=0))


def in_present_pass(times: Any, shift: int, now: int) -> Any:
    """A time with no offset is read as of the first pass. One that would otherwise be just now is of the second."""
    return times + shift * (abs(times + shift - now) < RECENT)


def _tag(given: Any) -> str:
    tag = given.strip() if type(given) is str else ""
    if not 0 < len(tag) <= LONGEST_TAG or not tag.isprintable():
        raise Refusal(f"The sensor must be a tag of 1 to {LONGEST_TAG} printable characters, in quotes.")
    return tag


def _time(site: Site, written: Any, now: int) -> int:
    if type(written) in (int, float):
        if not 1e9 <= written < 1e13 or not (scale := EPOCH_SCALES.get(len(str(int(written))))):
            raise Refusal("A time that is a number must be in seconds or milliseconds since 1970.")
        time = round(written * scale)
    else:
        moment = site.parse_time(str(written))
        time = to_ms(moment)
        if shift := to_ms(moment.replace(fold=1)) - time:
            time = in_present_pass(time, max(shift, 0), now)
    if time > now + CLOCK_ERROR:
        raise Refusal(f"{written} {IN_THE_FUTURE}")
    return time


def _quality(given: Any) -> int:
    quality = QUALITIES.get("good" if given in (None, "") else str(given).strip().lower())
    if quality is None:
        raise Refusal(f"The quality must be one of {', '.join(QUALITIES)}.")
    return quality


def _unusual_value(given: Any, quality: int) -> tuple[float, int]:
    try:
        value = math.nan if given is None else float(given)
    except (TypeError, ValueError, OverflowError):
        value = math.inf
    if math.isinf(value) and quality == Quality.OVER_RANGE:  # such as ">4": it tells of gas, with or without a number
        return math.nan, quality
    if math.isinf(value):
        raise Refusal("The value must be a number, or null for a failed reading.")
    return value, max(quality, Quality.BAD) if math.isnan(value) else quality
