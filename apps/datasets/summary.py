"""What came of an import, in sentences, for its page and for commands."""

from collections import Counter
from typing import Any

from django.template.defaultfilters import pluralize

from apps.datasets.models import Import
from apps.sensors.readings import from_ms


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def headline(file: Import) -> str:
    if file.same_as:
        return f"The same file is already imported as {file.same_as.name} (import {file.same_as.pk}). Nothing changed."
    report = file.latest.report if file.latest else {}
    parts = []
    if register := report.get("register"):
        outcomes = ", ".join(f"{count} {word}" for word, count in Counter(row["outcome"] for row in register).items())
        parts.append(f"{counted(len(register), 'sensor')} registered: {outcomes}.")
    if report.get("readings"):
        first, last = (file.site.iso(from_ms(report[end])) for end in ("first_time", "last_time"))
        sensors = counted(sum(sensor["count"] > 0 for sensor in report["sensors"]), "sensor")
        parts.append(f"{counted(report['readings'], 'reading')} of {sensors}, from {first} to {last}.")
    return " ".join([*parts, *report.get("limits", ())])


def conflict_values(conflict: dict[str, Any]) -> str:
    pairs = zip(conflict["values"], conflict["qualities"], strict=True)
    return " and ".join(
        ("no value" if value is None else f"{value:g} {conflict['unit']}".strip())
        + ("" if quality == "good" else f" ({quality.replace('_', ' ')})")
        for value, quality in pairs
    )
