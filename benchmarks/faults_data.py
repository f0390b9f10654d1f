"""What the fault benchmarks share: the product's own readers and training."""

import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import django
import numpy as np

from apps.training.catalogue.faults import TASK
from worker.ml.contract import Fitted, unwatched
from worker.ml.faults.data import Machine
from worker.ml.faults.predictor import Predictor
from worker.ml.faults.problem import FaultProblem

DEFAULTS = {model.name: {setting.name: setting.default for setting in model.settings} for model in TASK.models}


def load(*paths: Path) -> tuple[list[Machine], list]:
    """As `import_runs` reads them and `train faults` receives them, and the units that they came from."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "minesafety.settings")
    with tempfile.TemporaryDirectory() as home:
        os.environ["MINESAFETY_HOME"] = home
        django.setup()
        from apps.equipment.layouts.reader import read_runs
        from worker.tasks.faults_data import has_separate_rows, machines_of

        runs = read_runs(paths)
        return list(machines_of(runs.units, runs.signals, has_separate_rows(runs))), runs.units


def train(machines: Sequence[Machine], model: str, unit: str = "cycles") -> tuple[Fitted, float]:
    """With the defaults. The CPU seconds are all of `train`: preparing, validating and the last fit."""
    started = time.process_time()
    fitted = FaultProblem(machines, unit).fit(model, DEFAULTS[model], 0, unwatched)
    return fitted, time.process_time() - started


def labels_of(machines: Sequence[Machine]) -> np.ndarray:
    return np.concatenate([machine.labels for machine in machines if machine.labels is not None])


def verdicts(fitted: Fitted, machines: Sequence[Machine]) -> np.ndarray:
    """The label said at every step, with all classes counting alike. "" where it had nothing to go on."""
    predictor = Predictor(fitted)
    if max(map(len, machines)) == 1:
        said = predictor.assess(machines, explain=False)
    else:
        said = [each for machine in machines for each in predictor.trend(machine, np.arange(len(machine)))]
    shares = predictor.shares
    return np.array([max(each.faults, key=lambda name: each.faults[name] / shares[name], default="") for each in said])


def balanced_accuracy(truth: np.ndarray, said: np.ndarray) -> float:
    return float(np.mean([np.mean(said[truth == name] == name) for name in np.unique(truth)]))
