"""A detector's precision and recall, and the pictures that it got wrong."""

from dataclasses import dataclass
from typing import Any

from apps.pictures.models import Picture
from apps.sensors.charts import Figure, numbers
from apps.training.models import ModelVersion
from minesafety.refusal import Refusal

SHARE = {"range": [0, 1.02], "tickformat": ".0%", "fixedrange": True}


@dataclass(frozen=True)
class Mistake:
    picture: Picture
    found: list[list[float]]  # the detector's boxes: score, centre and size

    @property
    def score(self) -> float | None:
        return max((box[0] for box in self.found), default=None)


def mistakes(version: ModelVersion, kind: str) -> list[Mistake]:
    """Those `missed` or `false` whose pictures this site holds. An imported model's are elsewhere."""
    wrong = [each for each in version.details.get("mistakes", []) if each["kind"] == kind]
    held = Picture.objects.select_related("site").filter(site=version.site, sha256__in=[each["name"] for each in wrong])
    by_hash = {each.sha256: each for each in sorted(held, key=lambda each: each.dataset_id == version.dataset_id)}
    return [Mistake(by_hash[each["name"]], each["boxes"]) for each in wrong if each["name"] in by_hash]


def figure(version: ModelVersion, of: str) -> Figure:
    """Precision against recall or, `of` "score", each against the score from which a box counts."""
    try:
        recall, precision, score = (
            numbers(version.details["curve"][name]) for name in ("recall", "precision", "score")
        )
        threshold = float(version.details["threshold"])
    except (KeyError, TypeError, ValueError):
        raise Refusal(f"Version {version.pk} has no precision-recall curve.") from None
    if of == "score":
        return _by_score(recall, precision, score, threshold)
    hover = "From a score of %{customdata:.2f}: precision %{y:.0%}, recall %{x:.0%}<extra></extra>"
    curve = {"x": recall, "y": precision, "customdata": score}
    data: list[dict[str, Any]] = [{**curve, "mode": "lines", "hovertemplate": hover, "showlegend": False}]
    if counted := [at for at, each in enumerate(score) if each is not None and each >= threshold]:
        at = min(counted, key=lambda at: score[at] or 0)
        point = {name: values[at : at + 1] for name, values in curve.items()}
        data.append(
            {**point, "mode": "markers", "marker": {"size": 11}, "name": "As it alarms", "hovertemplate": hover}
        )
    x_axis, y_axis = _axis("Recall: flames that it found"), _axis("Precision: right boxes")
    return {"data": data, "layout": {"xaxis": x_axis, "yaxis": y_axis, "showlegend": True}}


def _by_score(recall: list[Any], precision: list[Any], score: list[Any], threshold: float) -> Figure:
    line = {"x": score, "mode": "lines", "hovertemplate": "%{y:.0%}"}
    data = [
        {**line, "y": precision, "name": "Precision"},
        {**line, "y": recall, "name": "Recall", "line": {"dash": "dash"}},
    ]
    mark = {"type": "line", "x0": threshold, "x1": threshold, "yref": "paper", "y0": 0, "y1": 1}
    mark |= {"line": {"color": "var(--muted)", "width": 1, "dash": "dot"}, "name": "As it alarms", "showlegend": True}
    x_axis = _axis("Score from which a box counts") | {"tickformat": ".2f"}
    return {"data": data, "layout": {"xaxis": x_axis, "yaxis": SHARE, "shapes": [mark], "hovermode": "x"}}


def _axis(title: str) -> dict[str, Any]:
    return {**SHARE, "title": {"text": title}}
