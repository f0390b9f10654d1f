"""Filters that every template has. Times may be datetimes or milliseconds since 1970."""

import math
from datetime import datetime

from django import template
from django.utils import timezone

from minesafety.epoch import from_ms

register = template.Library()
UNITS_OF_TIME = (("years", 365.25 * 86400), ("days", 86400), ("h", 3600), ("min", 60))


def _as_datetime(time: datetime | int) -> datetime:
    return time if isinstance(time, datetime) else from_ms(time)


@register.filter
def when(time: datetime | int | None) -> str:
    """In mine time, with seconds where there are any."""
    if time is None or time == "":
        return "–"
    local = timezone.localtime(_as_datetime(time))
    return f"{local:%Y-%m-%d %H:%M:%S}".removesuffix(":00") + which_pass(local)


def which_pass(local: datetime) -> str:
    """The zone's abbreviation for a time in the hour that comes twice, when clocks go back. Otherwise nothing."""
    return "" if local.utcoffset() == local.replace(fold=1 - local.fold).utcoffset() else f" {local:%Z}"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    name, size = next(((name, size) for name, size in UNITS_OF_TIME if seconds >= 2 * size), ("s", 1))
    return f"{seconds / size:.0f} {name}"


@register.filter
def age(time: datetime | int | None) -> str:
    if time is None:
        return "never"
    seconds = (timezone.now() - _as_datetime(time)).total_seconds()
    return f"{duration(seconds)} ago" if seconds >= 0 else f"{duration(-seconds)} ahead"


@register.filter
def amount(value: float | None, unit: str = "") -> str:
    """A value with its unit. A missing one is a dash, never a zero."""
    if value is None or math.isnan(value):
        return "–"
    digits = f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}".removesuffix(".0")
    return f"{digits}\N{NO-BREAK SPACE}{unit}".rstrip()


@register.filter
def share(fraction: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{math.floor(fraction * 1000 + 1e-9) / 10:g}%"


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ")
