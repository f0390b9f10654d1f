"""Versions side by side, as rows of cells with one cell a version."""

from collections.abc import Sequence
from typing import Any

from apps.training.models import ModelVersion

MOST_COMPARED = 12


def score_rows(versions: Sequence[ModelVersion]) -> dict[str, list[dict[str, Any] | None]]:
    by_name = [{score["name"]: score for score in version.scores} for version in versions]
    return {name: [scores.get(name) for scores in by_name] for scores in by_name for name in scores}


def setting_rows(versions: Sequence[ModelVersion]) -> dict[str, list[Any]]:
    labels = {setting.name: setting.label for version in versions for setting in version.model_entry.settings}
    settings = [version.options | version.params for version in versions]
    return {labels.get(name, name): [each.get(name, "–") for each in settings] for given in settings for name in given}


def on_same_data(versions: Sequence[ModelVersion]) -> bool:
    return len({(version.task, version.fingerprint) for version in versions}) == 1
