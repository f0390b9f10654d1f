"""The Coward triangle and the Ellicott diagram, with the path of a point's recent analyses."""

from typing import Any

import numpy as np

from apps.heating import series
from apps.heating.coward import OXYGEN_IN_AIR, Mixtures, Zone, in_air
from apps.heating.gases import Gases
from apps.heating.indices import explosibility
from apps.heating.models import SamplingPoint
from apps.sensors import charts
from apps.sensors.charts import Figure, Trace
from minesafety.epoch import DAY

STEPS = 30
FILLS = {
    Zone.EXPLOSIVE: "var(--alarm-wash)",
    Zone.RICH: "var(--warning-wash)",
    Zone.LEAN: "var(--card)",
    Zone.INERT: "var(--grid)",
}
QUADRANTS = {Zone.EXPLOSIVE: (1, 1), Zone.LEAN: (-1, 1), Zone.RICH: (1, -1), Zone.INERT: (-1, -1)}
Corners = list[tuple[float, float]]


def coward(point: SamplingPoint) -> Figure:
    """The triangle is that of the latest analysis: those before it had other fuels, and so other triangles."""
    paths = recent(point)
    newest = max(paths.values(), key=lambda gases: gases.times[-1], default=Gases.of([0], {}))
    zones = _triangle(Mixtures.of(newest[-1:]))
    mixtures = {source: Mixtures.of(gases) for source, gases in paths.items()}
    upper = zones[Zone.EXPLOSIVE][1][0]
    right = min(100, 1.15 * max([1.3 * upper, *(float(each.fuel.max()) for each in mixtures.values())]))
    top = max([22.0, *(float(each.oxygen.max()) + 1 for each in mixtures.values())])
    (a, b, n), (_, c, _) = zones[Zone.LEAN], zones[Zone.EXPLOSIVE]
    places = {Zone.EXPLOSIVE: np.mean([b, c, n], axis=0), Zone.LEAN: np.mean([a, b, n], axis=0)}
    places |= {Zone.INERT: np.array([n[0] * 0.6, 2]), Zone.RICH: np.array([(n[0] + right) / 1.7, n[1] / 2])}
    data = [_area(zone, corners) for zone, corners in zones.items()]
    for source, gases in paths.items():
        data += _path(point, source, gases, mixtures[source].fuel, mixtures[source].oxygen)
    axes = {"xaxis": _axis("Fuel: CH₄ + CO + H₂ (%)", -right / 80, right), "yaxis": _axis("O₂ (%)", -0.4, top)}
    return _figure(data, axes, {zone: (float(x), float(y)) for zone, (x, y) in places.items()})


def ellicott(point: SamplingPoint) -> Figure:
    paths = recent(point)
    places = {source: Mixtures.of(gases).ellicott for source, gases in paths.items()}
    reach = 1.15 * max([10.0, *(float(np.abs(each).max()) for each in places.values())])
    data = [
        _area(zone, [(0, 0), (x * reach, 0), (x * reach, y * reach), (0, y * reach)])
        for zone, (x, y) in QUADRANTS.items()
    ]
    for source, gases in paths.items():
        data += _path(point, source, gases, *places[source])
    axes = {"xaxis": _axis("More fuel →", -reach, reach), "yaxis": _axis("More air →", -reach, reach)}
    return _figure(data, axes, {zone: (0.78 * x * reach, 0.9 * y * reach) for zone, (x, y) in QUADRANTS.items()})


def recent(point: SamplingPoint) -> dict[str, Gases]:
    """The last samples, and steps through the sensors' last day, each step being its most dangerous moment."""
    paths = {series.SAMPLES: _placeable(series.from_samples(point, series.standing_samples(point)[:STEPS]))}
    if newest := series.newest_reading(point):
        day = _placeable(series.from_sensors(point, newest - DAY, newest + 1))
        mixtures = Mixtures.of(day)
        danger = 1000 * mixtures.zones + mixtures.fuel
        steps = (rows for rows in np.array_split(np.arange(len(day)), STEPS) if len(rows))
        worst = {int(rows[danger[rows].argmax()]) for rows in steps}
        paths[series.SENSORS] = day[sorted(worst | {len(day) - 1})] if len(day) else day
    return {source: gases for source, gases in paths.items() if len(gases)}


def _placeable(gases: Gases) -> Gases:
    return gases[explosibility(gases).reasons == 0]


def _triangle(mixture: Mixtures) -> dict[Zone, Corners]:
    a, n = (0.0, OXYGEN_IN_AIR), (float(mixture.nose[0]), float(mixture.nose_oxygen[0]))
    b, c = ((float(limit[0]), float(in_air(limit)[0])) for limit in (mixture.lower, mixture.upper))
    beyond = (n[0] * OXYGEN_IN_AIR / (OXYGEN_IN_AIR - n[1]), 0.0)  # where the line A–N runs out of oxygen
    rich, inert = [n, c, (100.0, 0.0), beyond], [a, beyond, (0.0, 0.0)]
    return {Zone.INERT: inert, Zone.LEAN: [a, b, n], Zone.RICH: rich, Zone.EXPLOSIVE: [b, c, n]}


def _area(zone: Zone, corners: Corners) -> Trace:
    x, y = zip(*corners, corners[0], strict=True)
    line = {"color": "var(--alarm)" if zone == Zone.EXPLOSIVE else "var(--muted)", "width": 1}
    style = {"mode": "lines", "fill": "toself", "fillcolor": FILLS[zone], "line": line}
    return {"name": zone.label, "x": x, "y": y, "hoverinfo": "skip", "showlegend": False, **style}


def _path(point: SamplingPoint, source: str, gases: Gases, x: np.ndarray, y: np.ndarray) -> list[Trace]:
    mixtures, times = Mixtures.of(gases), charts.times(gases.times, point.site.zone)
    text = [
        f"{time[:16].replace('T', ' ')}<br><b>{Zone(zone).label}</b>: fuel {fuel:.2f}%, O₂ {oxygen:.2f}%"
        for time, zone, fuel, oxygen in zip(times, mixtures.zones, mixtures.fuel, mixtures.oxygen, strict=True)
    ]
    steps: dict[str, Any] = {"x": charts.numbers(x), "y": charts.numbers(y), "text": text}
    symbol = "circle" if source == series.SAMPLES else "square"
    marker = {"symbol": symbol, "color": "var(--line)", "size": 6, "opacity": np.linspace(0.3, 1, len(x)).tolist()}
    line = {"color": "var(--muted)", "width": 1, "dash": "dot"}
    path = {**steps, "name": source.capitalize(), "mode": "lines+markers", "marker": marker, "line": line}
    last: Trace = {name: values[-1:] for name, values in steps.items()} | {
        "name": f"Latest, {text[-1][:16]}",
        "mode": "markers",
    }
    ring = {"symbol": f"{symbol}-open", "color": "var(--ink)", "size": 16, "line": {"width": 2.5}}
    return [path | {"hoverinfo": "text"}, last | {"marker": ring, "hoverinfo": "text"}]


def _axis(title: str, low: float, high: float) -> dict[str, Any]:
    return {"title": {"text": title}, "range": [low, high], "showgrid": False}


def _figure(data: list[Trace], axes: dict[str, Any], labels: dict[Zone, tuple[float, float]]) -> Figure:
    notes: list[dict[str, Any]] = [
        {"text": zone.label, "x": x, "y": y, "showarrow": False, "font": {"color": "var(--muted)", "size": 12}}
        for zone, (x, y) in labels.items()
    ]
    if len(data) == len(labels):  # the zones alone
        place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.62, "showarrow": False, "borderpad": 8}
        notes.append({"text": "No recent analysis has both O₂ and CH₄", "bgcolor": "var(--card)", **place})
    return {"data": data, "layout": {"height": 400, "showlegend": True, "annotations": notes, **axes}}
