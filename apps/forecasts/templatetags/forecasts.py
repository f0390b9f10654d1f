from django import template

from apps.forecasts.models import TASK
from apps.training.catalogue import find_task

register = template.Library()


@register.filter
def chance(probability: float | None) -> str:
    """Never 0%: no forecast rules anything out."""
    if not isinstance(probability, int | float):
        return "–"
    if probability >= 1:
        return "reached"
    return "under 1%" if probability < 0.01 else f"{min(probability, 0.99):.0%}"


@register.filter
def percent(fraction: float) -> str:
    return f"{fraction:.0%}"


@register.filter
def model_title(name: str) -> str:
    return next((model.title for model in find_task(TASK).models if model.name == name), name)
