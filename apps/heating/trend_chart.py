"""A panel for each index on one time axis, with its limits, every peak, and a cross wherever it is not valid."""

from collections import defaultdict
from typing import Any

import numpy as np

from apps.heating import series
from apps.heating.indices import INDICES, LAST_LACK, REASONS, trends
from apps.heating.models import SamplingPoint
from apps.sensors import charts
from apps.sensors.charts import TITLE_HEIGHT, Figure, Trace
from apps.sensors.models import Sensor
from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import Readings

PANEL_HEIGHT = 110
STYLES = {
    series.SENSORS: {"mode": "lines", "line": {"color": "var(--line)", "width": 1.3}},
    series.SAMPLES: {"mode": "markers", "marker": {"color": "var(--ink)", "size": 5}},
}
Parts = dict[str, dict[str, list[Readings]]]  # by index and then by source


def figure(point: SamplingPoint, start: int, end: int) -> Figure:
    values, reasons = _thinned(point, start, end)
    # An index whose inputs the point has never had would be a row of crosses, and its tile says as much.
    names = [name for name in INDICES if _has_inputs(values[name], reasons[name])] or list(INDICES)[:1]
    height, zone = len(names) * (PANEL_HEIGHT + TITLE_HEIGHT), point.site.zone
    axes = [f"y{at + 1}" if at else "y" for at in range(len(names))]
    x_axis = {"type": "date", "range": charts.times([start, end], zone), "anchor": axes[-1]}
    layout: dict[str, Any] = {
        "height": height + 80,
        "xaxis": x_axis,
        "shapes": [],
        "annotations": [],
        "showlegend": True,
    }
    layout["legend"] = {"x": 1, "xanchor": "right"}
    data: list[Trace] = []
    for at, (name, axis) in enumerate(zip(names, axes, strict=True)):
        top = 1 - (at * (PANEL_HEIGHT + TITLE_HEIGHT) + TITLE_HEIGHT) / height
        lines = {source: Readings.join(parts) for source, parts in values[name].items()}
        scale = Sensor(**point.levels(name), limits_confirmed=point.limits_confirmed)
        low, high = charts.value_range(scale, Readings.join(list(lines.values())))
        floor = low - 0.1 * (high - low)
        y_axis = {"domain": [max(top - PANEL_HEIGHT / height, 0), top], "range": [floor, high], "fixedrange": True}
        layout[axis.replace("y", "yaxis")] = y_axis
        layout["shapes"] += charts.limit_lines(scale, axis)
        layout["annotations"].append(charts.panel_title(INDICES[name].label, INDICES[name].unit, top))
        crosses = Readings.join([part for parts in reasons[name].values() for part in parts])
        traces = [*(_line(point, *each) for each in lines.items()), _crosses(point, crosses, (low + floor) / 2)]
        listed = {trace["name"] for trace in data}
        for trace in (trace for trace in traces if any(value is not None for value in trace["y"])):
            data.append(
                trace | {"yaxis": axis, "legendgroup": trace["name"], "showlegend": trace["name"] not in listed}
            )
        data.append(
            {"name": "", "x": [], "y": [], "yaxis": axis, "showlegend": False}
        )  # or an empty panel is not drawn
    return {"data": data, "layout": layout}


def _thinned(point: SamplingPoint, start: int, end: int) -> tuple[Parts, Parts]:
    """Each index is worked out from all the readings first: a ratio of thinned gases would miss its own peaks."""
    values: Parts = {name: defaultdict(list) for name in INDICES}
    reasons: Parts = {name: defaultdict(list) for name in INDICES}
    for source, gases in series.history(point, start, end):
        for name, trend in trends(gases, point.conditions).items() if len(gases) else ():
            void = Readings.of(gases.times[rows := trend.reasons > 0], trend.reasons[rows])
            values[name][source].append(outline(Readings.of(gases.times, trend.values), bucket_width(end - start, 800)))
            reasons[name][source].append(outline(void, bucket_width(end - start, 120)))
    return values, reasons


def _has_inputs(values: dict[str, list[Readings]], reasons: dict[str, list[Readings]]) -> bool:
    is_valid = any(np.isfinite(part.values).any() for parts in values.values() for part in parts)
    return is_valid or any((part.values > LAST_LACK).any() for parts in reasons.values() for part in parts)


def _line(point: SamplingPoint, source: str, readings: Readings) -> Trace:
    places = {"x": charts.times(readings.times, point.site.zone), "y": charts.numbers(readings.values)}
    trace = {"name": source.capitalize(), "hovertemplate": "%{x|%Y-%m-%d %H:%M} · <b>%{y:.3~g}</b>", **places}
    known = np.pad(np.isfinite(readings.values), 1)
    if source == series.SENSORS and (alone := known[1:-1] & ~known[:-2] & ~known[2:]).any():  # no line would show them
        return (
            trace | STYLES[source] | {"mode": "lines+markers", "marker": {"size": (5 * alone).tolist(), "opacity": 1}}
        )
    return trace | STYLES[source]


def _crosses(point: SamplingPoint, void: Readings, height: float) -> Trace:
    return {
        "name": "Not valid",
        "x": charts.times(void.times, point.site.zone),
        "y": [height] * len(void),
        "text": [REASONS[int(code)] for code in void.values],
        "mode": "markers",
        "marker": {"symbol": "x-thin-open", "size": 6, "color": "var(--attention)"},
        "hovertemplate": "%{x|%Y-%m-%d %H:%M} · <b>Not valid</b>: %{text}<extra></extra>",
    }
