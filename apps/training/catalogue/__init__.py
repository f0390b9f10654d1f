"""Every model that can be trained, as plain data, so that the web process never loads torch.

A task joins by adding a module here that exports `TASK`.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from apps.training.catalogue.entries import ModelEntry, TaskEntry
from minesafety.refusal import Refusal

TUNERS = {
    "ssa": "SSA: sparrow search with a shrinking range",
    "ssa-fixed": "SSA with a fixed range",
    "sgdbo": "SGDBO: dung beetles with a chaotic start and golden sine",
    "sdbo": "SDBO: dung beetles with a chaotic start",
    "gdbo": "GDBO: dung beetles with golden sine",
    "dbo": "DBO: dung beetles",
    "ibka": "IBKA: black-winged kites with all three strategies",
    "bka1": "BKA1: kites with a tent-map start",
    "bka2": "BKA2: kites with lens imaging",
    "bka3": "BKA3: kites with the Fraunhofer correction",
    "bka": "BKA: black-winged kites",
    "pso": "PSO: particle swarm",
    "tpe": "TPE: Optuna's Parzen estimator",
    "random": "Random search",
}


@cache
def tasks() -> dict[str, TaskEntry]:
    """By name, with those that train on a site's readings first."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    found = [module.TASK for module in modules if hasattr(module, "TASK")]
    return {task.name: task for task in sorted(found, key=lambda task: task.trains_on != "site")}


def find_task(name: str) -> TaskEntry:
    return tasks()[_one_of("task", name, list(tasks()))]


def find_model(task: TaskEntry, name: str | None) -> ModelEntry:
    models = {model.name: model for model in task.models}
    return models[_one_of(f"{task.name} model", name, list(models))] if name else task.models[0]


def find_tuner(model: ModelEntry, name: str) -> str:
    """`auto` is the tuner of the model's own paper."""
    found = _one_of("tuner", name, ["auto", *TUNERS])
    return model.tuner if found == "auto" else found


def _one_of(kind: str, name: str, known: list[str]) -> str:
    if (spelling := name.strip().lower()) not in known:
        raise Refusal(f"There is no {kind} “{name[:60]}”. Choose from: {', '.join(known)}.")
    return spelling
