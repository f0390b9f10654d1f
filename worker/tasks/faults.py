"""The training studio's way into a data set for fault models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from apps.anomalies.sets import wake
from apps.equipment.layouts.runs import Runs, Unit
from apps.equipment.register import REFRESH_JOB
from apps.equipment.sets import LOG_KINDS, stored_runs
from apps.sensors.readings import from_ms
from apps.training.models import ModelVersion, Run
from minesafety.refusal import Refusal
from worker.ml.contract import Fitted, Monitor, Params, Score
from worker.ml.faults.data import Machine
from worker.ml.faults.predictor import Predictor
from worker.ml.faults.problem import FaultProblem
from worker.tasks.faults_data import has_separate_rows, logged_lives, machines_of

OPTIONS = {"cap", "horizon"}


class WithOwnTest(FaultProblem):
    """C-MAPSS comes with test units, which stop before they fail. They are scored, and never trained on."""

    def __init__(self, machines: list[Machine], tested: Sequence[Unit], signals: list[str], **options: Any) -> None:
        super().__init__(machines, **options)
        self.own_test = list(machines_of(tested, signals, rows_apart=False))
        self.own_answers = np.array([unit.life_left for unit in tested], float)
        self.lives_left = np.concatenate([each.ages[-1] - each.ages for each in machines if each.failed])

    def fit(self, model: str, params: Params, seed: int, monitor: Monitor) -> Fitted:
        fitted = super().fit(model, params, seed, monitor)
        predictor = Predictor(fitted)
        said = np.array([each.remaining_life for each in predictor.assess(self.own_test, explain=False)], float)
        truth, usual = (lives.clip(max=predictor.cap or np.inf) for lives in (self.own_answers, self.lives_left))
        error, baseline = (float(np.sqrt(np.mean((guess - truth) ** 2))) for guess in (said, usual.mean()))
        name = "RMSE at the last cycle of the set's own test units"
        fitted.scores.append(Score(name, error, baseline, "the average life left", unit="cycles"))
        return fitted


def load_problem(run: Run) -> FaultProblem:
    assert run.dataset
    if unknown := run.options.keys() - OPTIONS:
        raise Refusal(f"Fault models have no option “{min(unknown)[:40]}”. Their options are cap and horizon.")
    if kind := LOG_KINDS.get(run.dataset.name):
        return _from_log(run, kind)
    if not (files := stored_runs(run.dataset, run.created_at)):
        raise Refusal(f"The data set “{run.dataset}” is empty. Import some runs or labelled examples first.")
    machines = [each for number, runs in enumerate(files, 1) for each in _to_learn(runs, number, len(files))]
    if (tested := [unit for runs in files for unit in runs.units if _is_own_test(unit)]) and machines:
        return WithOwnTest(machines, tested, files[0].signals, **run.options)
    return FaultProblem(machines, **run.options)


def activated(version: ModelVersion) -> None:
    if version.site.machines.exists():
        wake(REFRESH_JOB)


def _is_own_test(unit: Unit) -> bool:
    return unit.split == "test" and bool(unit.life_left)


def _to_learn(runs: Runs, number: int, files: int) -> list[Machine]:
    units = [unit for unit in runs.units if not _is_own_test(unit)]
    return list(machines_of(units, runs.signals, has_separate_rows(runs), f"{number}: " * (files > 1)))


def _from_log(run: Run, kind: str) -> FaultProblem:
    lives = list(logged_lives(run.site, kind, run.created_at))
    if not any(machine.failed for machine, _ in lives):
        raise Refusal(
            f"No {kind} has a logged failure with readings that lead up to it, so there is nothing to learn from. "
            "Health scores need no training."
        )
    problem = FaultProblem([machine for machine, _ in lives], unit="hours", **run.options)
    problem.data_range = from_ms(min(times[0] for _, times in lives)), from_ms(max(times[-1] for _, times in lives))
    return problem
