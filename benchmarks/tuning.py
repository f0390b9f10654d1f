"""The studio's tuner beside Optuna's TPE with full-length trials, on a forecaster, in CPU time.

python -m benchmarks.tuning DATA/longwall
"""

import argparse
import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import optuna
import pandas as pd

from apps.training.catalogue import find_model, find_task
from apps.training.catalogue.entries import ModelEntry, Setting
from worker.ml.contract import Params, Problem, unwatched
from worker.ml.forecast.grid import Grid
from worker.ml.forecast.problem import ForecastProblem
from worker.ml.tuning.space import Space
from worker.ml.tuning.tuner import FULL, Trial, Tuner

LAST_DAY = "2017-12-05"  # later days are the forecast benchmark's test


@dataclass
class Trainer:
    """Trains each configuration once. With a journal, a later run of the benchmark reads the loss and time back."""

    problem: Problem
    model: ModelEntry
    journal: Path | None

    def __post_init__(self) -> None:
        lines = self.journal.read_text().splitlines() if self.journal and self.journal.exists() else []
        self.known = dict(map(json.loads, lines))

    def run(self, trial: Trial, seed: int) -> Trial:
        key = json.dumps([self.model.name, seed, trial.effort, trial.params], sort_keys=True)
        if key not in self.known:
            started = time.process_time()
            loss = self.problem.trial(self.model.name, trial.params, trial.effort, seed, unwatched)
            self.known[key] = loss, time.process_time() - started
            if self.journal:
                with self.journal.open("a") as journal:
                    print(json.dumps([key, self.known[key]]), file=journal)
        return replace(trial, loss=self.known[key][0], seconds=self.known[key][1])


# After each trial: the CPU seconds so far, the search's own included, and the trial's loss if it was full-length.
Course = Iterator[tuple[float, float]]


def with_optuna(trainer: Trainer, seed: int, count: int) -> Course:
    """Optuna as it comes, except that it is given the defaults as its first trial too."""
    study, spent = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)), 0.0
    study.enqueue_trial(Space(trainer.model.settings).defaults)
    for _ in range(count):
        started, asked = time.process_time(), study.ask()
        params: Params = {setting.name: _suggest(asked, setting) for setting in trainer.model.settings}
        spent += time.process_time() - started
        done = trainer.run(Trial(params, FULL), seed)
        study.tell(asked, done.loss)
        spent += done.seconds
        yield spent, done.loss or math.inf


def _suggest(trial: optuna.Trial, setting: Setting) -> object:
    if setting.scale == "choice":
        return trial.suggest_categorical(setting.name, setting.choices)
    log = setting.scale.startswith("log")
    if setting.scale.endswith("integer"):
        return trial.suggest_int(setting.name, int(setting.low), int(setting.high), log=log)
    return trial.suggest_float(setting.name, setting.low, setting.high, log=log)


def with_studio(trainer: Trainer, seed: int, budget: float) -> Course:
    tuner, spent = Tuner(Space(trainer.model.settings), trainer.model.tuner, seed), 0.0
    trials: list[Trial] = []
    while True:
        started = time.process_time()
        if (trial := tuner.next_trial(trials, budget - spent)) is None:
            return
        spent += time.process_time() - started
        trials.append(done := trainer.run(trial, seed))
        spent += done.seconds
        if spent <= budget:
            yield spent, (done.loss or math.inf) if done.effort == FULL else math.inf


def compare(trainer: Trainer, seed: int, count: int) -> dict[str, float]:
    seconds, losses = np.array(list(with_optuna(trainer, seed, count))).T
    ours = list(with_studio(trainer, seed, seconds[-1] / 2))
    return {
        "default_loss": losses[0],
        "tpe_loss": losses.min(),
        "tpe_seconds": seconds[-1],
        "tpe_found_at": seconds[losses.argmin()],
        "tpe_loss_at_half": losses[seconds <= seconds[-1] / 2].min(),
        "studio_loss_at_half": min(loss for _, loss in ours),
        "studio_reached_at": next((spent for spent, loss in ours if loss <= losses.min()), math.nan),
    }


def load_trainer(folder: Path, model: str, journal: Path | None) -> Trainer:
    table = pd.read_csv(folder / "readings-2017.csv", index_col="Time", parse_dates=True).loc[:LAST_DAY]
    problem = ForecastProblem(Grid.of_table(table, methane=list(table.columns[:4])))
    entry = find_model(find_task("forecast"), model)
    problem.trial(model, Space(entry.settings).defaults, 0.01, 0, unwatched)  # cuts the windows, for both sides
    return Trainer(problem, entry, journal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="mlp")
    parser.add_argument("--trials", type=int, default=16, help="TPE's; the studio gets half of their CPU time")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--journal", type=Path, help="a file of finished trials, to resume from")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    trainer = load_trainer(options.folder, options.model, options.journal)
    table = pd.DataFrame(compare(trainer, seed, options.trials) for seed in range(options.seeds))
    table.loc["mean"] = table.mean(skipna=False)
    print(table.to_csv(index_label="seed", float_format="%.4f"), end="")


if __name__ == "__main__":
    main()
