"""A sensor's chart for paper: the plot as SVG, and the places at which Typst sets its labels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import dates, ticker

from apps.reports import hand_held
from apps.reports.models import Kind
from apps.reports.report import Report
from apps.reports.stints import Stint
from apps.sensors import store
from apps.sensors.lines import line_of
from apps.sensors.paths import Canvas
from apps.sensors.readings import Quality, Readings, from_ms, now_ms, to_ms
from apps.sites.models import Site
from apps.sites.templatetags.mine import when

WIDTH, HEIGHT = 1024, 200  # in the proportions of the panel in report.typ
BUCKETS = 600
SENSORS_A_QUERY = 25
LABEL_HEIGHT = 0.075  # of the plot's
INK = "#2b3440"
LIMITS = {"warning": ("#946000", "2 3"), "alarm": ("#c0201a", "8 4"), "cutoff": ("#8a0f0b", "14 3 2 3")}
# Outlines, drawn from their centres. A dot needs some length, or the PDF leaves it out.
DOT, RING = "h.1", "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0 -12 0"
MARKS = {
    Quality.UNCERTAIN: ("m-4 0l4 -4l4 4l-4 4z", INK),
    Quality.BAD: ("m-3 -3l6 6m0 -6l-6 6", "#7a3fb0"),
    Quality.CALIBRATION: ("m-3 -3h6v6h-6z", "#7a3fb0"),
    Quality.OVER_RANGE: ("m-4 3l4 -7l4 7z", "#c0201a"),
}
Tick = tuple[float, str]  # how far along its axis, from 0 to 1, and its label


def time_ticks(site: Site, start: int, end: int) -> list[Tick]:
    locator = dates.AutoDateLocator(site.zone, minticks=3, maxticks=12)
    ends = (from_ms(time).astimezone(site.zone) for time in (start, max(end, start + 10_000)))
    clock = [dates.num2date(day, site.zone) for day in locator.tick_values(*ends)]
    # When clocks go back, an hour's ticks come twice.
    times = sorted({to_ms(one.replace(fold=fold)) for one in clock for fold in (0, 1)})
    moments = [from_ms(time).astimezone(site.zone) for time in times]
    seconds = (end - start) / 1000
    form = "%H:%M:%S" if seconds < 600 else "%H:%M" if seconds < 5 * 86400 else "%m-%d" if seconds < 1e7 else "%Y-%m"
    labels = [f"{moment:%m-%d}" if f"{moment:{form}}" == "00:00" else f"{moment:{form}}" for moment in moments]
    places = [(time - start) / (end - start) for time in times]
    return [(place, label) for place, label in zip(places, labels, strict=True) if 0 <= place <= 1]


def charts(report: Report, each: Sequence[Sequence[Stint]], across: list[Tick]) -> Iterator[dict[str, Any]]:
    """One for each sensor, given its stints."""
    for first in range(0, len(each), SENSORS_A_QUERY):
        some = each[first : first + SENSORS_A_QUERY]
        summaries = store.summarise_each([stints[0].sensor for stints in some], report.start, report.end, BUCKETS)
        yield from (_chart(report, *pair, across) for pair in zip(some, summaries, strict=True))


def _chart(report: Report, stints: Sequence[Stint], summary: store.Summary, across: list[Tick]) -> dict[str, Any]:
    sensor, start, end = stints[0].sensor, report.start, report.end
    readings, by_hand = summary.readings.between(start, end), _by_hand(report, sensor.pk)
    peaks = [peak for stint in stints if (peak := stint.figures.peak) and peak.value is not None]
    limits = [(stint, level, limit) for stint in stints for level, limit in _levels(stint)]
    extra = [*(limit for *_, limit in limits), *(peak.value for peak in peaks)]
    canvas = Canvas.around(start, end, np.r_[readings.values, by_hand.values, extra], WIDTH, HEIGHT)
    line = line_of(sensor, summary, start, min(end, max(now_ms(), sensor.last_time or 0, start + 1)))
    locator = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
    ticks = [level for level in locator.tick_values(canvas.low, canvas.high) if canvas.low <= level <= canvas.high]
    grid = "".join(canvas.level(tick) for tick in ticks) + "".join(f"M{at * WIDTH:.1f} 0V{HEIGHT}" for at, _ in across)
    paths = [
        f'<path d="{canvas.bands(_event(report))}" fill="#fdf1dc"/>',
        f'<path d="{canvas.bands(line.gaps)}" fill="#d9dce0"/>',
        _stroke(grid, "#e3e6ea", 1),
        *(_limit(canvas.level(limit, stint.start, stint.end), level) for stint, level, limit in limits),
        _stroke(canvas.line(line, is_stepped=bool(sensor.hold_seconds)), INK, 1.3),
        _stroke(canvas.marks(line.alone.times, line.alone.values, DOT), INK, 4),
        *_qualities(canvas, readings),
        _stroke(canvas.marks([peak.time for peak in peaks], [peak.value for peak in peaks], RING), INK, 1.6),
        _stroke(canvas.marks(by_hand.times, by_hand.values, DOT), "#1769b5", 10),
    ]
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" fill="none" stroke-linejoin="round"'
    return {
        "tag": sensor.tag,
        "place": _places(stints),
        "quantity": ", ".join(filter(None, [sensor.get_kind_display(), sensor.unit])),
        "svg": f"<svg {frame}>{''.join(paths)}</svg>",
        "ticks": [(canvas.share(tick), f"{tick:g}") for tick in ticks],
        "limits": _labels(canvas, _levels(stints[-1])),
    }


def _levels(stint: Stint) -> list[tuple[str, float]]:
    named = [*((level, getattr(stint.limits, level)) for level in LIMITS), ("alarm", stint.limits.opposite)]
    return [(level, limit) for level, limit in named if limit is not None]


def _labels(canvas: Canvas, levels: list[tuple[str, float]]) -> list[tuple[float, str, str]]:
    """From the bottom up, each pushed clear of the one below."""
    labels: list[tuple[float, str, str]] = []
    for level, limit in sorted(levels, key=lambda pair: pair[1]):
        labels.append((max(canvas.share(limit), labels[-1][0] + LABEL_HEIGHT if labels else 0), level, f"{limit:g}"))
    return labels


def _places(stints: Sequence[Stint]) -> str:
    moves = [f"from {when(now.start)} {now.place}" for then, now in pairwise(stints) if now.place != then.place]
    return "; ".join(filter(None, [stints[0].place, *moves]))


def _event(report: Report) -> np.ndarray:
    spans = [[report.entry.start_time, report.entry.cleared_time or report.end]] if report.kind == Kind.INCIDENT else []
    return np.array(spans).reshape(-1, 2)


def _by_hand(report: Report, sensor_id: int) -> Readings:
    taken = [one for one in report.standing_hand_readings if one.sensor_id == sensor_id]
    readings = Readings.of([one.time for one in taken], [hand_held.in_sensors_unit(one) for one in taken])
    return readings[readings.measured]


def _qualities(canvas: Canvas, readings: Readings) -> Iterable[str]:
    """A reading with no number is marked at the top if it is over range, and otherwise at the bottom."""
    for quality, (outline, colour) in MARKS.items():
        if len(some := readings[readings.qualities == quality]):
            edge = canvas.low + (canvas.high - canvas.low) * (0.96 if quality == Quality.OVER_RANGE else 0.03)
            yield _stroke(canvas.marks(some.times, np.nan_to_num(some.values, nan=edge), outline), colour, 1.1)


def _limit(path: str, level: str) -> str:
    colour, dashes = LIMITS[level]
    return f'<path d="{path}" stroke="{colour}" stroke-width="1.8" stroke-dasharray="{dashes}"/>'


def _stroke(path: str, colour: str, width: float) -> str:
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width}" stroke-linecap="round"/>' if path else ""
