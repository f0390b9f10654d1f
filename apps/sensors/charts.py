"""The one chart helper: Plotly figures as plain dictionaries, which `charts.js` draws.

A colour is written as a variable of the stylesheet, such as "var(--alarm)", so that it follows the theme.
A horizontal line's `beside` lists its labels, which stand in the right margin, where no curve can run.
"""

import html
from collections.abc import Sequence
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from apps.sensors import clock, store
from apps.sensors.limits import Limits
from apps.sensors.lines import line_of
from apps.sensors.models import Sensor
from apps.sensors.readings import LATEST, Quality, Readings

Figure = dict[str, Any]
Trace = dict[str, Any]

PANEL_HEIGHT, TITLE_HEIGHT = 150, 34  # pixels
MOST_BUCKETS = 1500
LINES = {  # colour and dash
    "warning": ("var(--warning)", "dot"),
    "alarm": ("var(--alarm)", "dash"),
    "cut-off": ("var(--alarm)", "longdashdot"),
    "restore": ("var(--muted)", "dot"),
}
MOST_LABELS = 6  # of limits, which is what fits beside the lowest panel that has them
MARKS = {
    Quality.UNCERTAIN: ("Uncertain", "diamond-open", "var(--ink)"),
    Quality.BAD: ("Bad reading", "x", "var(--attention)"),
    Quality.CALIBRATION: ("Calibration", "square-open", "var(--attention)"),
    Quality.OVER_RANGE: ("Over range", "triangle-up", "var(--alarm)"),
}


def text(words: str) -> str:
    """Users' words for a label. Plotly would otherwise read tags in them, and %{...} in a hover template."""
    return html.escape(words, quote=False).replace("%{", "&#37;{")


def numbers(values: Any) -> list[float | None]:
    """For JSON, which has no NaN. A line breaks at None."""
    values = np.asarray(values, float)
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def times(milliseconds: Any, zone: ZoneInfo) -> list[str]:
    return clock.wall_clock(np.asarray(milliseconds, np.int64), zone).tolist()


def limit_lines(sensor: Sensor, axis: str = "y", start: int = LATEST - 1, end: int = LATEST) -> list[dict[str, Any]]:
    """Shapes for the layout: the limits in force from `start` to `end`, or now. Levels differ in dash and in colour."""
    periods = sensor.timeline.periods(start, end)
    heading = "" if sensor.limits_confirmed else "Unconfirmed:"
    shapes: list[dict[str, Any]] = []
    labelled: set[str] = set()
    for since, until, limits in reversed(periods):  # so that the latest limits are sure of a label
        x0, x1 = (0, 1) if len(periods) == 1 else times([since, until], sensor.site.zone)
        across = {"type": "line", "xref": "paper" if len(periods) == 1 else "x", "x0": x0, "x1": x1, "yref": axis}
        has_ended = until < periods[-1][1]
        for limit, names in drawn_limits(limits).items():
            colour, dash = LINES[names[0]]
            new = [words for name in names if (words := f"{name} {limit:g}") not in labelled]
            new = new[: MOST_LABELS - len(labelled)]
            labelled.update(new)
            beside = [{"text": "earlier " * has_ended + words, "ended": has_ended, "heading": heading} for words in new]
            line = {"color": colour, "width": 1.2, "dash": dash}
            shapes.append({**across, "y0": limit, "y1": limit, "line": line, "beside": beside})
    return shapes


def drawn_limits(limits: Limits) -> dict[float, list[str]]:
    """The names of the levels at each value."""
    named = [*limits.levels.items(), ("cut-off", limits.cutoff), ("restore", limits.restore)]
    found: dict[float, list[str]] = {}
    for name, limit in [*named, ("alarm", limits.opposite)]:
        if limit is not None:
            found.setdefault(limit, []).append(name)
    return found


def readings_figure(sensors: Sequence[Sensor], start: int, end: int, panel_height: int = PANEL_HEIGHT) -> Figure:
    """A panel for each sensor on one time axis, with limit lines, shaded gaps and every peak."""
    zone, height = sensors[0].site.zone, len(sensors) * (panel_height + TITLE_HEIGHT)
    names = [f"y{index + 1}" if index else "y" for index in range(len(sensors))]
    layout: dict[str, Any] = {
        "height": height + 50,
        "margin": {"t": 6},
        "xaxis": {"type": "date", "range": times([start, end], zone), "anchor": names[-1]},
        "hovermode": "x",
        "hoversubplots": "axis",
        "showlegend": False,
        "shapes": [],
        "annotations": [],
    }
    data: list[Trace] = []
    margin = (end - start) // 50  # so that the line runs off the edges
    summaries = store.summarise_each(sensors, start - margin, end + margin, MOST_BUCKETS)
    for index, (sensor, axis, summary) in enumerate(zip(sensors, names, summaries, strict=True)):
        top = 1 - (index * (panel_height + TITLE_HEIGHT) + TITLE_HEIGHT) / height
        low, high = value_range(sensor, summary.readings, start, end)
        layout[axis.replace("y", "yaxis")] = {
            "domain": [max(top - panel_height / height, 0), top],
            "range": [low, high],
            "fixedrange": True,
            "title": {"text": text(sensor.unit)},
        }
        layout["shapes"] += limit_lines(sensor, axis, start, end)
        layout["annotations"].append(panel_title(sensor.tag, sensor.name, top))
        data += [trace | {"yaxis": axis} for trace in _traces(sensor, summary, start, end, low, high)]
    return {"data": data, "layout": layout}


def panel_title(tag: str, words: str, top: float) -> dict[str, Any]:
    place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left", "yanchor": "bottom"}
    return {"text": f"<b>{text(tag)}</b> {text(words)}", "showarrow": False, **place}


def value_range(sensor: Sensor, readings: Readings, start: int = LATEST - 1, end: int = LATEST) -> tuple[float, float]:
    lines = [limit for *_, limits in sensor.timeline.periods(start, end) for limit in drawn_limits(limits)]
    return range_around(np.r_[readings.values, lines])


def range_around(values: np.ndarray) -> tuple[float, float]:
    """With room above the highest, and from zero where that is near."""
    shown = values[~np.isnan(values)]
    low, high = (float(shown.min()), float(shown.max())) if len(shown) else (0, 1)
    low = 0 if 0 < low < high / 2 else low
    room = (high - low) or abs(high) or 1
    return low - 0.05 * room, high + 0.16 * room


def _traces(sensor: Sensor, summary: store.Summary, start: int, end: int, low: float, high: float) -> list[Trace]:
    zone, readings = sensor.site.zone, summary.readings
    hover = "%{x|%Y-%m-%d %H:%M:%S} · <b>%{y}</b> " + text(sensor.unit)
    line = line_of(sensor, summary, start, end)
    traces = [
        _gaps(line.gaps, zone, low, high),
        {
            "name": text(sensor.tag),
            "x": times(line.times, zone),
            "y": numbers(line.values),
            "mode": "lines+markers" if np.isfinite(line.values).sum() < 150 else "lines",
            "line": {"color": "var(--line)", "width": 1.3, "shape": "hv" if sensor.hold_seconds else "linear"},
            "marker": {"size": 5},
            "hovertemplate": hover + "<extra></extra>",
        },
    ]
    marked = [(line.alone, "Reading", "circle", "var(--line)")]
    marked += [(readings[readings.qualities == quality], *mark) for quality, mark in MARKS.items()]
    for some, name, symbol, colour in marked:
        blank = np.isnan(some.values)
        edge = low + (high - low) * (0.96 if symbol == "triangle-up" else 0.02)
        for rows, heights, label in ((~blank, some.values, hover), (blank, np.full(len(some), edge), "no value")):
            if rows.any():
                marker = {"symbol": symbol, "color": colour, "size": 5 if symbol == "circle" else 8}
                points = {"x": times(some.times[rows], zone), "y": numbers(heights[rows]), "mode": "markers"}
                traces.append({"name": name, "marker": marker, "hovertemplate": label, **points})
    return traces


def _gaps(gaps: np.ndarray, zone: ZoneInfo, low: float, high: float) -> Trace:
    corners = gaps[:, [0, 0, 1, 1, 1]].ravel()
    shade = {"fill": "toself", "fillcolor": "var(--gap)", "mode": "none", "hoverinfo": "skip"}
    return {"name": "No data", "x": times(corners, zone), "y": [low, high, high, low, None] * len(gaps), **shade}
