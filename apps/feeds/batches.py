"""A feed's batch of readings: the valid rows are stored, and the others listed."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from apps.alarms.ingest import ingest
from apps.sensors.models import LONGEST_TAG
from apps.sensors.readings import Quality, Readings, to_ms
from apps.sites.models import Site
from minesafety.refusal import Refusal

MOST_ROWS = 100_000
# A reading dated further ahead would stand as the sensor's latest, and could seem to end an alarm.
CLOCK_ERROR = timedelta(minutes=5)
QUALITIES = {quality.word: quality for quality in Quality}


@dataclass
class Receipt:
    stored: int
    refused: list[dict[str, Any]]


def receive(site: Site, rows: Any) -> Receipt:
    if not isinstance(rows, list) or len(rows) > MOST_ROWS:
        raise Refusal(f"Send a list of at most {MOST_ROWS:,} readings, each with a sensor, a time and a value.")
    latest = to_ms(timezone.now() + CLOCK_ERROR)
    by_tag, refused = defaultdict(list), []
    for index, row in enumerate(rows):
        try:
            tag, *reading = _parse(site, row, latest)
            by_tag[tag].append(reading)
        except Refusal as refusal:
            refused.append({"index": index, "reason": str(refusal)})
    ingest(site, {tag: Readings.of(*zip(*readings, strict=True)) for tag, readings in by_tag.items()})
    return Receipt(len(rows) - len(refused), refused)


def _parse(site: Site, row: Any, latest: int) -> tuple[str, int, float, Quality]:
    if not isinstance(row, dict) or not {"sensor", "time", "value"} <= row.keys():
        raise Refusal("A reading needs a sensor, a time and a value.")
    tag = row["sensor"].strip() if isinstance(row["sensor"], str) else ""
    if not 0 < len(tag) <= LONGEST_TAG or not tag.isprintable():
        raise Refusal(f"The sensor must be a tag of 1 to {LONGEST_TAG} printable characters, in quotes.")
    time = to_ms(site.parse_time(str(row["time"])))
    if time > latest:
        raise Refusal(f"{row['time']} is in the future. Check the sender's clock and time zone.")
    quality = QUALITIES.get(str(row.get("quality") or "good").lower())
    if quality is None:
        raise Refusal(f"The quality must be one of {', '.join(QUALITIES)}.")
    if row["value"] is None:
        return tag, time, math.nan, quality if quality > Quality.BAD else Quality.BAD
    try:
        value = float(row["value"])
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if not math.isfinite(value):
        raise Refusal("The value must be a number, or null for a failed reading.")
    return tag, time, value, quality
