"""The preview's small chart."""

from apps.datasets.models import Import
from apps.sensors import charts

PANEL_HEIGHT = 84  # pixels, with its title


def preview_figure(file: Import) -> charts.Figure:
    curves = file.preview.get("chart", [])
    count = max(len(curves), 1)
    layout = {"height": count * PANEL_HEIGHT + 50, "margin": {"t": 4, "b": 36}, "showlegend": False}
    data, titles = [], []
    for index, curve in enumerate(curves):
        suffix, top = str(index + 1) if index else "", 1 - (index + 0.3) / count
        line = {"x": charts.times(curve["times"], file.site.zone), "y": curve["values"], "yaxis": f"y{suffix}"}
        style = {
            "line": {"color": "var(--line)", "width": 1.2},
            "marker": {"size": 5 if len(curve["times"]) < 100 else 2},
        }
        data.append({"name": charts.text(curve["tag"]), "mode": "lines+markers", **line, **style})
        layout[f"yaxis{suffix}"] = {"domain": [max(top - 0.7 / count, 0), top], "nticks": 3, "fixedrange": True}
        layout["xaxis"] = {"type": "date", "anchor": f"y{suffix}"}
        titles.append(charts.panel_title(curve["tag"], curve["unit"], top))
    return {"data": data, "layout": layout | {"annotations": titles}}
