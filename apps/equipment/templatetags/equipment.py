from typing import Any

from django import template

from apps.anomalies.templatetags.curves import confusion_rows
from apps.equipment import sets, wording
from apps.equipment.fleet import ADVISORY

register = template.Library()
register.filter("chance", wording.chance)
register.filter("direction", wording.direction)
register.filter("life_band", wording.life_band)
register.filter("holds", sets.holds)


@register.filter
def tone(level: str) -> str:
    """The stylesheet's class. Red is kept for measured alarms."""
    return "warning" if level == ADVISORY else level


@register.simple_tag
def fault_confusion(details: dict[str, Any]) -> list[tuple[str, list[tuple[int, str]]]]:
    return confusion_rows({"columns": details.get("classes", []), "confusion": details.get("confusion") or []})
