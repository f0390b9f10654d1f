"""The charts of the forecast pages."""

from typing import Any

from apps.forecasts.current import SensorForecast
from apps.forecasts.models import HORIZON
from apps.sensors.charts import Figure, Trace, numbers, readings_figure, text, times
from minesafety.epoch import MINUTE

SHOWN_HISTORY = 120 * MINUTE
FALSE_TICKS = (0, 0.2, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)


def forecast_figure(row: SensorForecast) -> Figure:
    """The last two hours as measured and, where there is one, the forecast with its band."""
    sensor = row.sensor
    end = max(sensor.last_time or 0, row.origin or 0) + 1
    figure = readings_figure([sensor], end - SHOWN_HISTORY, end, panel_height=270)
    layout, zone = figure["layout"], sensor.site.zone
    layout["annotations"] = []
    layout["yaxis"]["domain"] = [0, 1]
    layout["xaxis"] |= {"range": times([end - SHOWN_HISTORY, end + HORIZON + MINUTE], zone), "fixedrange": True}
    for line in layout["shapes"]:
        if line["x1"] == times([end], zone)[0]:  # a limit that has just changed holds for the forecast too
            line["x1"] = layout["xaxis"]["range"][1]
    if row.origin is None or row.promises_relief:
        return figure
    x = times([row.origin + minutes * MINUTE for minutes in (0, *(lead["minutes"] for lead in row.leads))], zone)
    start: Any = row.start
    forecast, low, high = ([start, *(lead[name] for lead in row.leads)] for name in ("forecast", "low", "high"))
    figure["data"] += [
        {
            **{"name": "90% band", "x": x + x[::-1], "y": high + low[::-1], "mode": "none", "hoverinfo": "skip"},
            **{"fill": "toself", "fillcolor": "var(--band)"},
        },
        {
            **{"name": "Forecast", "x": x, "y": forecast, "customdata": list(zip(low, high, strict=True))},
            "mode": "lines+markers",
            "line": {"color": "var(--forecast)", "dash": "dot", "width": 2},
            "hovertemplate": "<b>%{y}</b> (%{customdata[0]} to %{customdata[1]}) " + text(sensor.unit),
        },
    ]
    bottom, top = layout["yaxis"]["range"]
    layout["yaxis"]["range"] = [min(bottom, *low), max(top, 1.08 * max(high))]
    at_origin = {"xref": "x", "yref": "paper", "x0": x[0], "x1": x[0], "y0": 0, "y1": 1}
    layout["shapes"].append({"type": "line", "line": {"color": "var(--forecast)", "width": 1}, **at_origin})
    label = {"text": "Forecast", "font": {"color": "var(--forecast)", "size": 12}, "showarrow": False}
    layout["annotations"].append({"x": x[0], "y": 1, "yref": "paper", "xanchor": "left", "yanchor": "top", **label})
    return figure


def heat_map(sensor_details: dict[str, Any]) -> Figure:
    tags = [text(tag) for tag in sensor_details["sensors"]]
    trace = {
        **{"type": "heatmap", "x": tags, "y": tags, "z": sensor_details["pearson"], "zmin": -1, "zmax": 1},
        "colorscale": [[0, "var(--attention)"], [0.5, "var(--card)"], [1, "var(--forecast)"]],
        **{"texttemplate": "%{z:.2f}", "xgap": 2, "ygap": 2, "colorbar": {"thickness": 12, "title": {"text": "R"}}},
        "hovertemplate": "%{y} and %{x}: R = %{z:.2f}<extra></extra>",
    }
    axis = {"type": "category", "showgrid": False, "fixedrange": True}
    return {"data": [trace], "layout": {"height": 340, "xaxis": axis, "yaxis": axis | {"autorange": "reversed"}}}


def trade_off_figure(result: dict[str, Any], figure: str) -> Figure:
    """`figure` is what to draw against false warnings: "caught" or "minutes"."""
    title = {"caught": "Exceedances caught", "minutes": "Median minutes of warning"}[figure]

    def curve(rule: str, name: str, label: str, colour: str, symbol: str) -> Trace:
        rows = result[rule]
        return {
            "name": name,
            "x": [row["false_per_shift"] ** 0.5 for row in rows],
            "customdata": [row["false_per_shift"] for row in rows],
            "y": numbers([row[figure] for row in rows]),
            "text": [label.format(row["threshold"]) for row in rows],
            "mode": "lines+markers",
            "marker": {"color": colour, "symbol": symbol, "size": 7},
            "hovertemplate": "%{text}: %{y}, with %{customdata:.2f} false a shift<extra></extra>",
        }

    data = [
        curve("forecast", "Predicted alerts", "From a {:.0%} chance", "var(--forecast)", "circle"),
        curve("plain", "A plain lower threshold", "At {:.0%} of the limit", "var(--muted)", "square"),
    ]
    # On a square-root scale, since a low plain threshold would squash all the usable rules against zero.
    ticks = {"tickvals": [tick**0.5 for tick in FALSE_TICKS], "ticktext": [f"{tick:g}" for tick in FALSE_TICKS]}
    layout = {
        "xaxis": {"title": {"text": "False warnings per shift"}, "rangemode": "tozero", **ticks},
        "yaxis": {"title": {"text": title}, "rangemode": "tozero"},
    }
    return {"data": data, "layout": layout}
