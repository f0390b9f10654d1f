from typing import Any

from django import template

register = template.Library()


@register.filter
def figure(value: Any, unit: str = "") -> str:
    """A score or setting, to as many digits as mean anything."""
    if value is None:
        return "–"
    shown = (f"{value:.4g}" if abs(value) < 1e4 else f"{value:,.0f}") if isinstance(value, float) else value
    return f"{shown}\N{NO-BREAK SPACE}{unit}".rstrip()


@register.filter
def against_baseline(score: dict[str, Any]) -> str:
    """Such as: 18% better than “no change”."""
    value, baseline, name = score["value"], score["baseline"], f"“{score['baseline_name']}”"
    if value is None or baseline is None:
        return ""
    if abs(value - baseline) <= 0.005 * abs(baseline):
        return f"about the same as {name}"
    verdict = "better" if (value < baseline) == score["lower_is_better"] else "worse"
    # A share of an error means something; a share of an accuracy does not.
    share = f"{abs(value / baseline - 1):.0%} " if score["lower_is_better"] and baseline > 0 else ""
    return f"{share}{verdict} than {name}"
