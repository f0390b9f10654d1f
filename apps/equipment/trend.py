"""A machine's scores over time, with the marks of its log."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.equipment.findings import EDGE_OF_NORMAL, Findings
from apps.equipment.memory import LIFE_COLUMNS, TREND_BUCKETS, TREND_SPAN, Past, Recent
from apps.equipment.models import Entry, Machine, Memory, Score
from apps.sensors import charts
from minesafety.epoch import HOUR, MINUTE

Panel = tuple[str, str, dict[str, Any], list[charts.Trace]]  # its title, explanation, axis and lines
PANEL, TITLE = 150, 44  # pixels
MARKS = {
    Entry.Event.FAILURE: ("✕", "var(--alarm)", "solid"),
    Entry.Event.REPAIR: ("✓", "var(--ink)", "dash"),
    Entry.Event.INSPECTION: ("○", "var(--muted)", "dot"),
    Entry.Event.NEW_NORMAL: ("◆", "var(--attention)", "dot"),
    Entry.Event.KEPT: ("◇", "var(--muted)", "dot"),
}


@dataclass(frozen=True)
class Trend:
    health_times: np.ndarray
    healths: np.ndarray
    life_times: np.ndarray
    lives: np.ndarray  # in the order of LIFE_COLUMNS
    step: int
    horizon: float | None


def trend_of(machine: Machine) -> Trend:
    score, memory = Score.objects.filter(machine=machine).first(), Memory.objects.filter(machine=machine).first()
    past = Past.from_bytes(memory.archive if memory else b"") or Past(np.empty(0))
    recent = Recent.from_bytes(score.recent if score else b"")
    times, healths = past.health_times, past.healths
    if recent:
        newer = (recent.times > times.max(initial=0)) & ~np.isnan(recent.healths)
        times, healths = np.r_[times, recent.times[newer]].astype(np.int64), np.r_[healths, recent.healths[newer]]
    horizon = Findings.from_json(score.findings).horizon if score else None
    return Trend(times, healths, past.life_times, past.lives, (score.step if score else None) or MINUTE, horizon)


def trend_figure(machine: Machine) -> charts.Figure:
    trend, zone = trend_of(machine), machine.site.zone
    known = np.r_[trend.health_times, trend.life_times]
    first, last = (int(known.min()), int(known.max())) if len(known) else (0, 0)
    entries = list(machine.entries.filter(withdrawn_at=None, time__gte=max(first - HOUR, last - TREND_SPAN))[:200])
    panels = _panels(machine, trend, [entry.time for entry in entries if entry.event == Entry.Event.REPAIR])
    last = max([last, *(entry.time for entry in entries)])
    margin, height = max((last - first) // 60, MINUTE), len(panels) * (PANEL + TITLE)
    axes = [f"y{number}" if number > 1 else "y" for number in range(1, len(panels) + 1)]
    edge = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": EDGE_OF_NORMAL, "y1": EDGE_OF_NORMAL}
    layout: dict[str, Any] = {
        **{"height": height + 50, "margin": {"t": 6}, "showlegend": False, "hovermode": "closest", "annotations": []},
        "xaxis": {"type": "date", "anchor": axes[-1], "range": charts.times([first - margin, last + margin], zone)},
        "shapes": [edge | {"line": {"color": "var(--warning)", "width": 1.2, "dash": "dot"}}],
        "uirevision": "kept",  # so that a refresh leaves the zoom alone
    }
    data = []
    for number, (axis, (title, words, scale, traces)) in enumerate(zip(axes, panels, strict=True)):
        top = 1 - (number * (PANEL + TITLE) + TITLE) / height
        layout[axis.replace("y", "yaxis")] = {"domain": [max(top - PANEL / height, 0), top], "fixedrange": True} | scale
        layout["annotations"].append(charts.panel_title(title, words, top))
        data += [trace | {"yaxis": axis} for trace in traces]
    for entry, time in zip(entries, charts.times([entry.time for entry in entries], zone), strict=True):
        line = {"color": MARKS[Entry.Event(entry.event)][1], "dash": MARKS[Entry.Event(entry.event)][2], "width": 1}
        place = {"x0": time, "x1": time, "yref": "paper", "y0": 0, "y1": 1 - TITLE / height}
        layout["shapes"].append({"type": "line", "line": line, "opacity": 0.6, **place})
        data.append(_mark(entry, time))
    return {"data": data, "layout": layout}


def _panels(machine: Machine, trend: Trend, repairs: list[int]) -> list[Panel]:
    def line(times: np.ndarray, values: np.ndarray, gap: float, hover: str, **style: Any) -> charts.Trace:
        """It breaks at each repair, and wherever the machine was stopped or unheard."""
        cuts = np.flatnonzero((np.diff(times) > gap) | (np.diff(np.searchsorted(sorted(repairs), times, "right")) > 0))
        x, y = np.insert(times, cuts + 1, times[cuts]), np.insert(values.astype(float), cuts + 1, np.nan)
        points = {"x": charts.times(x, machine.site.zone), "y": charts.numbers(y.round(3)), "marker": {"size": 4}}
        look = {"mode": "lines+markers" if len(times) < 60 else "lines", "line": {"color": "var(--line)", "width": 1.4}}
        return points | look | {"hovertemplate": f"%{{x|%Y-%m-%d %H:%M}} · {hover}<extra></extra>"} | style

    span = int(np.ptp(trend.health_times)) if len(trend.health_times) else 0
    gap = max(3 * trend.step, 4 * span // TREND_BUCKETS * (len(trend.healths) > TREND_BUCKETS))
    health = line(trend.health_times, trend.healths, gap, "health <b>%{y:.0f}</b>")
    panels: list[Panel] = [
        ("Health", "under 50 is unlike its own normal", {"range": [-4, 124], "tickvals": [0, 50, 100]}, [health])
    ]
    if not len(times := trend.life_times):
        return panels
    columns = dict(zip(LIFE_COLUMNS, trend.lives.T, strict=True))
    if not np.isnan(columns["remaining_life"]).all():
        bound = {"line": {"color": "var(--forecast)", "width": 0.6, "dash": "dot"}}
        lines = [line(times, columns[name], np.inf, f"{name} %{{y:.0f}} h", **bound) for name in ("low", "high")]
        middle = {"line": {"color": "var(--forecast)", "width": 1.8}}
        lines.append(line(times, columns["remaining_life"], np.inf, "<b>%{y:.0f} h</b> left", **middle))
        panels.append(("Remaining life", "in running hours, with its 90% band dotted", {"rangemode": "tozero"}, lines))
    words = f"of failing within {trend.horizon:g} running hours" if trend.horizon else ""
    risk = line(times, columns["risk"], np.inf, "risk <b>%{y:.0%}</b>")
    return [*panels, ("Risk", words, {"range": [-0.04, 1.04], "tickformat": ".0%", "tickvals": [0, 0.5, 1]}, [risk])]


def _mark(entry: Entry, time: str) -> charts.Trace:
    sign, colour, _ = MARKS[Entry.Event(entry.event)]
    words = ": ".join(filter(None, [entry.get_event_display(), entry.fault, entry.note[:80]]))
    side = "middle left" if entry.event == Entry.Event.FAILURE else "middle right"  # its repair soon follows
    look = {"mode": "text", "text": [sign], "textposition": side, "textfont": {"color": colour, "size": 14}}
    return {"x": [time], "y": [114], "hovertemplate": f"{charts.text(words)}<extra></extra>", **look}
