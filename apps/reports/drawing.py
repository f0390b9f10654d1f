"""A sensor's chart for paper.

Matplotlib draws the plot alone, and Typst sets the labels: laying out text is most of matplotlib's time.
"""

import io
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, BboxTransform

from apps.sensors import store
from apps.sensors.charts import value_range
from apps.sensors.lines import line_of
from apps.sensors.readings import Quality, from_ms, to_ms
from apps.sensors.statistics import Statistics
from apps.sites.models import Site

SIZE = (6.4, 1.25)  # inches
BUCKETS = 900
INK, GRID, GAP = "#2b3440", "#e3e6ea", "#d9dce0"
LIMITS = {"warning": ("#946000", ":"), "alarm": ("#c0201a", "--")}
MARKS = {
    Quality.UNCERTAIN: ("D", INK),
    Quality.BAD: ("x", "#7a3fb0"),
    Quality.CALIBRATION: ("s", "#7a3fb0"),
    Quality.OVER_RANGE: ("^", "#c0201a"),
}
Tick = tuple[float, str]  # how far along its axis, from 0 to 1, and its label


def time_ticks(site: Site, start: int, end: int) -> list[Tick]:
    locator = dates.AutoDateLocator(site.zone, minticks=3, maxticks=12)
    ends = (from_ms(time).astimezone(site.zone) for time in (start, max(end, start + 10_000)))
    moments = [dates.num2date(day, site.zone) for day in locator.tick_values(*ends)]
    seconds = (end - start) / 1000
    form = "%H:%M:%S" if seconds < 600 else "%H:%M" if seconds < 5 * 86400 else "%m-%d" if seconds < 1e7 else "%Y-%m"
    labels = [f"{moment:%m-%d}" if f"{moment:{form}}" == "00:00" else f"{moment:{form}}" for moment in moments]
    places = [(to_ms(moment) - start) / (end - start) for moment in moments]
    return [(place, label) for place, label in zip(places, labels, strict=True) if 0 <= place <= 1]


def chart(figures: Statistics, start: int, end: int, across: list[Tick]) -> dict[str, Any]:
    """The plot as SVG, with the places of its labels."""
    sensor = figures.sensor
    summary = store.summarise(sensor, start, end, BUCKETS)
    line, readings = line_of(sensor, summary, start, figures.end), summary.readings.between(start, end)
    low, high = value_range(sensor, readings)
    locator = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
    levels = [level for level in locator.tick_values(low, high) if low <= level <= high]
    figure = Figure(SIZE, frameon=False)
    scale = BboxTransform(Bbox([[start, low], [end, high]]), Bbox.unit()) + figure.transFigure

    def draw(x: Any, y: Any, **style: Any) -> None:
        if len(x):
            figure.add_artist(Line2D(x, y, transform=scale, **style))

    grid: list[Any] = [[(start, level), (end, level)] for level in levels]
    grid += [[(start + place * (end - start), edge) for edge in (low, high)] for place, _ in across]
    boxes = [[(first, low), (first, high), (last, high), (last, low)] for first, last in line.gaps.tolist()]
    figure.add_artist(LineCollection(grid, colors=GRID, linewidths=0.5, transform=scale, zorder=0))
    figure.add_artist(PolyCollection(boxes, facecolors=GAP, linewidths=0, transform=scale, zorder=0))
    for level, limit in sensor.limits.levels.items():
        draw([start, end], [limit, limit], color=LIMITS[level][0], linestyle=LIMITS[level][1], linewidth=0.9)
    draw(line.times, line.values, color=INK, linewidth=0.6, drawstyle="steps-post" if sensor.hold_seconds else None)
    draw(line.alone.times, line.alone.values, color=INK, linestyle="", marker=".", markersize=2.5)
    for quality, (marker, colour) in MARKS.items():
        some = readings[readings.qualities == quality]
        edge = low + (high - low) * (0.96 if quality == Quality.OVER_RANGE else 0.03)
        style = {"color": colour, "marker": marker, "markersize": 3, "markeredgewidth": 0.5, "fillstyle": "none"}
        draw(some.times, np.nan_to_num(some.values, nan=edge), linestyle="", **style)
    if figures.peak and figures.peak.value is not None:
        draw([figures.peak.time], [figures.peak.value], color=INK, marker="o", markersize=5, fillstyle="none")
    svg = io.StringIO()
    figure.savefig(svg, format="svg")

    def height(value: float) -> float:
        return (value - low) / (high - low)

    return {
        "svg": svg.getvalue(),
        "ticks": [(height(level), f"{level:g}") for level in levels],
        "limits": [(height(limit), level, f"{limit:g}") for level, limit in sensor.limits.levels.items()],
    }
