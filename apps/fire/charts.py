"""The score that a zone's sensors give, against its threshold."""

import numpy as np

from apps.fire.judging import judgment_of
from apps.fire.models import Zone
from apps.sensors import charts
from minesafety.epoch import DAY
from minesafety.refusal import Refusal

MOST_POINTS = 900
LONGEST = 2 * DAY


def score_figure(zone: Zone, start: int, end: int) -> charts.Figure:
    if not 0 < end - start <= LONGEST:
        raise Refusal("The score is drawn for at most two days at a time.")
    if (judgment := judgment_of(zone, start, end)) is None:
        raise Refusal("This zone has no sensors.")
    first = int(np.searchsorted(judgment.times, start))
    buckets = np.arange(first, len(judgment.times), (len(judgment.times) - first) // MOST_POINTS + 1)
    is_watched = np.any([one.alive for one in judgment.evidence.values()], axis=0)
    times = charts.times(judgment.times[buckets], zone.site.zone)

    def line(name: str, values: np.ndarray, **style: object) -> charts.Trace:
        peaks = np.fmax.reduceat(np.where(is_watched, values, np.nan), buckets)
        return {"name": name, "x": times, "y": charts.numbers(peaks.round(3)), "mode": "lines", "line": style}

    data = [
        line("Score from the sensors", judgment.scores, color="var(--line)", width=1.6),
        line("Threshold", judgment.thresholds, color="var(--alarm)", width=1.2, dash="dash"),
    ]
    axes = {
        "xaxis": {"type": "date", "range": charts.times([start, end], zone.site.zone), "fixedrange": True},
        "yaxis": {"range": [-0.05, 1.05], "fixedrange": True},
    }
    return {"data": data, "layout": {"height": 240, "hovermode": "x", **axes}}
