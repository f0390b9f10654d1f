from django import template

from apps.sensors.presets import PRESETS

register = template.Library()


@register.filter
def preset(key: str) -> str:
    """Its place, jurisdiction and edition."""
    return str(PRESETS.get(key, key))
