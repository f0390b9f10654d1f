"""Small made-up machines whose right answers are known."""

import numpy as np

from apps.training import archive
from apps.training.catalogue.faults import TASK
from worker.ml.contract import Fitted, unwatched
from worker.ml.faults.data import Machine
from worker.ml.faults.predictor import Predictor
from worker.ml.faults.problem import FaultProblem

CHANNELS = ("speed", "vibration", "heat", "pressure")
FAULTS = {"bearing": 1, "winding": 2}  # the channel that each raises


def worn_fleet(count, seed, wear=10):
    """Two speeds move every sensor far more than wear does."""
    rng, machines = np.random.default_rng(seed), []
    for index in range(count):
        steps, fault = int(rng.integers(90, 160)), list(FAULTS)[index % 2]
        signals = rng.normal(0, 1, (steps, 4)) + rng.choice([0, 1], (steps, 1)) * [500, 80, 60, 90]
        signals[:, FAULTS[fault]] += wear * (1 - np.arange(steps)[::-1] / 70).clip(0)
        machines.append(Machine(f"m{index}", CHANNELS, signals, np.arange(1.0, steps + 1), failed=True, fault=fault))
    return machines


def cut(machine, left):
    return Machine(machine.name, machine.channels, machine.signals[:-left], machine.ages[:-left])


def specimen(label, values=(), **others):
    signals = np.array([values], float)
    return Machine("", CHANNELS[: len(values)], signals, np.ones(1), labels=np.array([label]), **others)


def trained(machines, model="trees", **changes):
    entry = next(each for each in TASK.models if each.name == model)
    quick = {"rounds": 40, "tree_rate": 0.2, "feature_share": 0.6, "batches": 20, "width": 16, "filters": 8}
    params = {setting.name: setting.default for setting in entry.settings} | quick | changes
    return FaultProblem(machines).fit(model, params, 0, unwatched)


def reloaded(fitted):
    """As it comes back from the model file."""
    stored = archive.unpack(archive.pack(archive.Archive({}, fitted.state, fitted.arrays)))
    return Predictor(Fitted(stored.state, stored.arrays, 0, True, [], {}))
