"""The charts of a run's page."""

import numpy as np

from apps.sensors.charts import Figure, Trace, numbers, text
from apps.training.models import Run, Trial
from apps.training.sensitivity import FEWEST_TRIALS, sensitivity
from apps.training.trials import trials_of


def loss_curve(trial: Trial | None) -> Figure:
    if trial is None or not trial.curve:
        waiting = trial is None or trial.state == Trial.State.RUNNING
        return _note("The curve appears once training is under way." if waiting else "This fit had no epochs to show.")
    fractions, *losses = np.array(trial.curve, float).T
    lines = [
        {"name": name, "x": numbers(fractions), "y": numbers(values), "line": {"dash": dash}, "connectgaps": True}
        for name, dash, values in zip(("Training", "Validation"), ("dot", "solid"), losses, strict=True)
    ]
    done = f"Share of trial {trial.number} done" if trial.run.tuner else "Share of the training done"
    layout = {"xaxis": _axis(done, tickformat=".0%", range=[0, 1.02]), "yaxis": _axis("Loss"), "showlegend": True}
    return {"data": lines, "layout": layout}


def convergence(run: Run) -> Figure:
    trials = trials_of(run)
    finished = [trial for trial in trials if trial.loss is not None]
    if not finished:
        return _note("No trial has finished.")
    short, full = ([trial for trial in finished if trial.is_full == is_full] for is_full in (False, True))
    traces = [
        _dots("Short trials", short, color="var(--muted)", symbol="circle-open", size=6),
        _dots("Full trials", full, color="var(--line)", size=9),
    ]
    if full:
        best = np.minimum.accumulate(np.array([trial.loss for trial in full])).tolist()
        steps = {"x": [*(trial.number for trial in full), len(trials)], "y": [*best, best[-1]], "mode": "lines"}
        traces.append({"name": "Best so far", **steps, "line": {"shape": "hv", "color": "var(--forecast)"}})
    return {"data": traces, "layout": {"xaxis": _axis("Trial"), "yaxis": _axis("Validation loss", **_zoom(finished))}}


def sensitivity_bars(run: Run) -> Figure:
    shares = sensitivity(run, trials_of(run))
    if not shares:
        return _note(f"This needs {FEWEST_TRIALS} finished trials of one length.")
    labels = {setting.name: text(setting.label) for setting in run.model_entry.settings}
    bars = {"type": "bar", "orientation": "h", "x": list(shares.values()), "y": [labels[name] for name in shares]}
    x_axis = _axis("Differences explained", tickformat=".0%", range=[0, 1])
    return {"data": [bars], "layout": {"xaxis": x_axis, "yaxis": {"autorange": "reversed", "ticksuffix": " "}}}


def _zoom(finished: list[Trial]) -> dict[str, list[float]]:
    """A range without the few wild trials that would flatten the rest."""
    losses = np.array([trial.loss for trial in finished])
    low, high = losses.min(), max(np.quantile(losses, 0.75), losses[0])
    if high == low or losses.max() <= low + 4 * (high - low):
        return {}
    return {"range": [low - 0.2 * (high - low), low + 4 * (high - low)]}


def _dots(name: str, trials: list[Trial], **marker: object) -> Trace:
    points = {"x": [trial.number for trial in trials], "y": [trial.loss for trial in trials]}
    return {"name": name, **points, "mode": "markers", "marker": marker}


def _axis(title: str, **more: object) -> dict[str, object]:
    return {"title": {"text": title}, **more}


def _note(words: str) -> Figure:
    hidden, note = {"visible": False}, {"text": words, "showarrow": False, "font": {"color": "var(--muted)"}}
    return {"data": [], "layout": {"xaxis": hidden, "yaxis": hidden, "annotations": [note]}}
