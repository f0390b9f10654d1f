"""An episode's chart: its own curve, with the neighbours and the air speed beneath it on the same time axis."""

from difflib import SequenceMatcher
from typing import Any

import numpy as np

from apps.anomalies.models import Episode
from apps.anomalies.points import thinned
from apps.anomalies.thresholds import threshold_of
from apps.sensors import charts
from apps.sensors.charts import Figure
from apps.sensors.models import Sensor
from minesafety.epoch import MINUTE

OWN_HEIGHT, OTHER_HEIGHT, TITLE_HEIGHT = 190, 58, 24  # pixels
GAS_PANELS, AIR_PANELS = 3, 1
MARKING = {"dragmode": "select", "selectdirection": "h", "hovermode": "x"}


def panels(sensor: Sensor, evidence: dict[str, Any]) -> list[Sensor]:
    """Those that have most to say come first. Tags that are alike are mostly in one district."""
    others = list(sensor.site.sensors.filter(kind__in=["methane", "air_speed"]).exclude(pk=sensor.pk))
    places = {pk: place for place, pk in enumerate(evidence.get("neighbours", []))}
    gas = sorted((each for each in others if each.kind == "methane"), key=lambda each: places.get(each.pk, len(places)))
    air = [each for each in others if each.kind == "air_speed"]
    air.sort(key=lambda each: SequenceMatcher(None, each.tag, sensor.tag).ratio(), reverse=True)
    air.sort(key=lambda each: each.tag not in evidence.get("airflow", {}))
    return [sensor, *gas[:GAS_PANELS], *air[:AIR_PANELS]]


def sensors_figure(sensors: list[Sensor], start: int, end: int, current: Episode | None = None) -> Figure:
    figure = charts.readings_figure(sensors, start, end)
    layout, zone = figure["layout"], sensors[0].site.zone
    _stack(layout, [OWN_HEIGHT if sensors[1:] else 2 * OWN_HEIGHT] + [OTHER_HEIGHT] * (len(sensors) - 1))
    layout["shapes"] = [line | ({} if line["yref"] == "y" else {"beside": []}) for line in layout["shapes"]]
    if (threshold := threshold_of(sensors[0])) not in sensors[0].limits.levels.values():
        line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "yref": "y", "y0": threshold, "y1": threshold}
        layout["shapes"].append(line | {"line": {"color": "var(--muted)", "width": 1, "dash": "dashdot"}})
    shown = Episode.objects.filter(sensor__in=sensors).current().during(start, end)
    for pk, sensor_id, first, last in shown.values_list("pk", "sensor", "start_time", "end_time")[:100]:
        panel = [sensor.pk for sensor in sensors].index(sensor_id)
        pad = max((end - start) // 300, 0)  # or an episode of one reading would have no width
        edges = charts.times([first - pad, last + pad], zone)
        layout["shapes"].append(
            _band(edges, f"y{panel + 1}" if panel else "y", current is not None and pk == current.pk)
        )
    # Fixed margins spare Plotly a second pass, and keep the axes still from one episode to the next.
    for name in [name for name in layout if name.startswith(("xaxis", "yaxis"))]:
        layout[name]["automargin"] = False
    layout |= MARKING | {"margin": {"t": 6, "l": 64}}
    return figure


def period_around(episode: Episode, zoom: int) -> tuple[int, int]:
    margin = int(np.clip(episode.end_time - episode.start_time, 20 * MINUTE, 240 * MINUTE) * 3.0**zoom)
    return episode.start_time - margin, episode.end_time + margin


def curve_figure(episode: Episode) -> Figure:
    """An imported curve, which has no neighbours."""
    times, values = thinned(*episode.all_points, 1500)
    zone = episode.dataset.site.zone

    def placed(seconds: np.ndarray) -> list:
        return charts.times(np.round(seconds * 1000), zone) if episode.is_dated else seconds.tolist()

    trace = {"x": placed(times), "y": charts.numbers(values), "mode": "lines+markers" if len(times) < 150 else "lines"}
    axis = {"type": "date"} if episode.is_dated else {"title": {"text": "seconds"}}
    edges = np.array([episode.start_time, episode.end_time]) / 1000
    shapes = [_band(placed(edges), "y", True)] if np.ptp(edges) < np.ptp(times) - 0.002 else []
    layout = {"height": 2 * OWN_HEIGHT, "xaxis": axis, "yaxis": {"fixedrange": True}, "shapes": shapes, **MARKING}
    return {"data": [trace | {"line": {"width": 1.3}, "marker": {"size": 5}}], "layout": layout}


def _stack(layout: dict[str, Any], heights: list[int]) -> None:
    total = sum(heights) + TITLE_HEIGHT * len(heights)
    top = 1.0
    for panel, (height, title) in enumerate(zip(heights, layout["annotations"], strict=True)):
        title["y"] = top = top - TITLE_HEIGHT / total
        layout[f"yaxis{panel + 1}" if panel else "yaxis"]["domain"] = [max(top - height / total, 0), top]
        top -= height / total
    layout["height"] = total + 50


def _band(edges: list, axis: str, is_current: bool) -> dict[str, Any]:
    place = {"x0": edges[0], "x1": edges[1], "yref": f"{axis} domain", "y0": 0, "y1": 1, "layer": "below"}
    line = {
        "color": "var(--forecast)" if is_current else "var(--muted)",
        "width": 1,
        "dash": "solid" if is_current else "dot",
    }
    return {
        "type": "rect",
        "name": "current" if is_current else "other",
        **place,
        "fillcolor": "var(--band)" if is_current else "rgba(0,0,0,0)",
        "line": line,
    }
