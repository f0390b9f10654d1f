"""The jobs behind the backtest and comparison pages."""

import time
from typing import Any

import numpy as np

from apps.forecasts.models import TASK
from apps.jobs.models import Job
from apps.sensors.readings import LATEST, to_ms
from apps.training.catalogue import find_model, find_task
from apps.training.models import ModelVersion
from minesafety.refusal import Refusal
from worker.ml.contract import Monitor
from worker.ml.forecast.forecaster import Forecaster
from worker.ml.forecast.grid import cell_ends
from worker.ml.forecast.problem import ForecastProblem
from worker.ml.forecast.tradeoff import Trace, trade_off
from worker.ml.trainer import Diverged
from worker.tasks.forecast_backtest import Backtest
from worker.tasks.forecast_data import load_forecaster, training_grid


def comparison(job: Job, models: list[str]) -> None:
    """Each model with its default settings, on one split."""
    study = job.study
    job.report(0, "Preparing the data")
    problem = ForecastProblem(training_grid(study.site, LATEST))
    times = problem.grid.times
    study.result = {"from": int(times[problem.test_start]), "to": int(times[-1]), "models": []}
    for index, name in enumerate(models):
        entry, began = find_model(find_task(TASK), name), time.monotonic()
        params = {setting.name: setting.default for setting in entry.settings}
        monitor = _reporting(job, index / len(models), 1 / len(models), f"Training {entry.title}")
        try:
            by_lead = problem.assess(name, params, 0, monitor)
        except Diverged:
            by_lead = []
        row = {"model": name, "title": entry.title, "seconds": time.monotonic() - began, "by_lead": by_lead}
        study.result["models"].append(row)
        study.save()


def backtest(job: Job, version_id: int, start: int, end: int, limit: float | None) -> None:
    study, version = job.study, ModelVersion.objects.get(pk=version_id)
    test = Backtest(study.site, load_forecaster(version), start, end, limit)
    if np.isnan(test.limits).all():
        raise Refusal("No methane sensor has a limit. Give one for this backtest.")
    retrained = version.data_end is None or to_ms(version.data_end) >= start
    if retrained:
        test = Backtest(study.site, _trained_before(job, version, start), start, end, limit)
    facts = {"version": version.pk, "model": version.model, "retrained": retrained, "limit": limit}
    study.result = facts | {"from": start, "to": end} | _warnings(job, test, 0.8 * retrained)
    study.save()


def _trained_before(job: Job, version: ModelVersion, start: int) -> Forecaster:
    """The active model has learnt from the period and would flatter itself, so a twin learns only what came before."""
    job.report(0, "Preparing the data")
    try:
        problem = ForecastProblem(training_grid(version.site, start))
    except Refusal:
        raise Refusal(
            "A fair backtest needs 12 hours or more of earlier readings to learn from. Start later."
        ) from None
    monitor = _reporting(job, 0, 0.8, "Training on the days before the period")
    fitted = problem.fit(version.model, version.params, version.seed, monitor)
    return Forecaster.load(fitted.state, fitted.arrays)


def _warnings(job: Job, test: Backtest, done: float) -> dict[str, Any]:
    forecaster = test.forecaster
    times = cell_ends(test.start, test.end, forecaster.step, forecaster.phase)
    level, chance = np.full((2, len(test.sensors), len(times)), np.nan, np.float32)
    spikes, copied = np.zeros(level.shape, bool), None
    for grid, part in test.replay():
        if grid is not copied:  # levels come from the grid, so an exceedance counts even where nothing was forecast
            _, here, there = np.intersect1d(times, grid.times[: -grid.spike_lag], return_indices=True)
            cells = np.ix_(forecaster.layout.targets, there)
            level[:, here], spikes[:, here] = grid.peaks[cells] / test.limits[:, None].astype("f4"), grid.spikes[cells]
            copied = grid
        origins = np.searchsorted(times, part.origin)
        chance[part.target, origins] = part.outlook.chance(test.limits[part.target])[:, -1]
        job.report(done + (1 - done) * origins.max(initial=0) / max(1, len(times)), "Replaying the period")
    if np.isnan(level).all():
        raise Refusal("There are no good methane readings in that period.")
    return trade_off([Trace(*sensor) for sensor in zip(level, chance, spikes, strict=True)], forecaster.step)


def _reporting(job: Job, start: float, share: float, message: str) -> Monitor:
    return lambda fraction, *losses: job.report(start + share * fraction, message)
