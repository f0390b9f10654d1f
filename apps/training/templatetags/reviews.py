from django import template

from apps.training import reviews
from apps.training.models import ModelVersion

register = template.Library()


@register.filter
def why_under_review(version: ModelVersion | None) -> str:
    return reviews.in_words(reviews.changes_to_review(version)) if version else ""
