"""A report's figures in words, so that the page and the PDF agree."""

from typing import Any

from apps.alarms.models import Alarm, Basis
from apps.sensors.statistics import Statistics
from apps.sites.templatetags.mine import amount, share, when


def exactly(seconds: float | None) -> str:
    """Unrounded, as a time over a limit may be checked against the law."""
    if seconds is None:
        return "–"
    if seconds < 60:
        return f"{seconds:g}\N{NO-BREAK SPACE}s"
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest), ("h", "min", "s"), strict=True)
    return " ".join(f"{number}\N{NO-BREAK SPACE}{unit}" for number, unit in parts if number)


def sensor_row(figures: Statistics) -> dict[str, Any]:
    """Times are in the current time zone."""
    sensor, peak, mean = figures.sensor, figures.peak, figures.mean
    reached = [level for level in sensor.limits.levels if _reaches(figures, level)]
    return {
        "id": sensor.pk,
        "tag": sensor.tag,
        "name": sensor.name,
        "needs": sensor.needs,
        "level": reached[-1] if reached else "",
        "limits": " / ".join(f"{limit:g}" for limit in sensor.limits.levels.values()) or "–",
        "peak": _peak(figures),
        "peak_time": when(peak.time if peak else None),
        "mean": amount(mean and float(f"{mean:.4g}" if abs(mean) >= 10 else f"{mean:.3g}"), sensor.unit),
        "over": {level: exactly(seconds) for level, seconds in figures.seconds_beyond.items()},
        "coverage": share(figures.coverage),
        "is_incomplete": figures.coverage < 0.99,
    }


def alarm_row(alarm: Alarm) -> dict[str, str]:
    notes = [
        alarm.get_basis_display() if alarm.basis != Basis.MEASURED else "",
        "Historical" if alarm.is_historical else "",
        "Limit unconfirmed" if not alarm.sensor.limits_confirmed else "",
        f"Acknowledged by {alarm.acknowledged_by}" if alarm.acknowledged_at else "",
        "Unacknowledged" if not alarm.acknowledged_at and not alarm.is_historical else "",
    ]
    return {
        "start": when(alarm.start_time),
        "level": alarm.level,
        "tag": alarm.sensor.tag,
        "peak": "Over range" if alarm.peak is None else amount(alarm.peak, alarm.unit),
        "peak_time": when(alarm.peak_time),
        "limit": amount(alarm.limit, alarm.unit),
        "lasted": "Not ended" if alarm.is_open else exactly(alarm.seconds),
        "notes": ". ".join(filter(None, notes)),
        "cause": alarm.cause,
    }


def _reaches(figures: Statistics, level: str) -> bool:
    limits, peak = figures.sensor.limits, figures.peak
    if figures.seconds_beyond[level]:
        return True
    return bool(peak and peak.value is not None and limits.sign * peak.value >= limits.sign * limits.levels[level])


def _peak(figures: Statistics) -> str:
    peak = figures.peak
    if peak is None:
        return "No data"
    if peak.value is None:
        return "Over range"
    prefix = "≥ " if peak.over_range else "low " if figures.sensor.falling else ""
    return prefix + amount(peak.value, figures.sensor.unit)
