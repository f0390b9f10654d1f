import re
from typing import Any

from django import template

from apps.anomalies.causes import title_of
from apps.anomalies.models import Episode
from apps.training.models import ModelVersion

register = template.Library()
register.filter("cause", title_of)
WRONG_SHOWN = 48


@register.filter
def with_titles(text: str) -> str:
    """A model knows a class only by its name, such as `reverse_wind_drill`."""
    return re.sub(r"\w+_\w+", lambda name: title_of(name[0]), text)


@register.filter
def chance(share: float) -> str:
    """No model is certain, so rounding stops short of it."""
    return f"{min(share, 0.99):.0%}"


@register.simple_tag
def confusion_rows(details: dict[str, Any]) -> list[tuple[str, list[tuple[int, str]]]]:
    """For each true class that was tested, its counts with how to shade them."""
    rows = enumerate(zip(details.get("columns", []), details.get("confusion", []), strict=False))
    return [
        (
            name,
            [
                (count, "" if not count else "right" if column == row else "wrong")
                for column, count in enumerate(counts)
            ],
        )
        for row, (name, counts) in rows
        if any(counts)
    ]


@register.simple_tag
def wrong_cases(version: ModelVersion) -> list[tuple[dict[str, Any], Episode]]:
    """None for a model from elsewhere, whose episodes are not ours."""
    cases = version.details.get("wrong", [])[:WRONG_SHOWN] if version.run_id else []
    episodes = Episode.objects.filter(dataset=version.dataset).listed().in_bulk([case["key"] for case in cases])
    return [(case, episodes[case["key"]]) for case in cases if case["key"] in episodes]
