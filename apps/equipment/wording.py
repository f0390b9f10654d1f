"""Scores in an engineer's words."""

from typing import Any

from apps.equipment.findings import Findings


def chance(probability: float | None) -> str:
    """No model is certain, so never 0% or 100%."""
    if probability is None:
        return "–"
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"


def direction(driver: dict[str, Any]) -> str:
    """A sensor can stay within its own range and still disagree with the others."""
    if (shift := driver["shift"]) is None:
        return "unlike its normal"
    return "out of step with the others" if abs(shift) < 1 else "high" if shift > 0 else "low"


def reasons(drivers: list[dict[str, Any]]) -> str:
    said = ", ".join(f"{driver['name']} {direction(driver)}" for driver in drivers[:3] if driver["share"] >= 0.15)
    return said and f"{said[0].upper()}{said[1:]}."


def life_band(found: Findings) -> str:
    return f"{found.low:,.0f} to {found.high:,.0f} h{' or more' * found.is_life_capped}"
