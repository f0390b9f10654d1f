"""Every learner by name. Each is imported when asked for, so that trees never wait for torch to load."""

from importlib import import_module

from worker.ml.contract import Params
from worker.ml.faults.learners.base import Arrays, Learner

LEARNERS = {
    "trees": "trees.Trees",
    "forest": "trees.Forest",
    "linear": "closed_form.Linear",
    "keen-linear": "closed_form.KeenLinear",
    "kernel": "closed_form.Kernel",
    "networks": "networks.Networks",
    "lods": "lods.Lods",
    "dfnn-stan": "lods.Lods",
    "dfnn-lstm": "lods.Lods",
    "stan-lstm": "lods.Lods",
}


def learner(name: str, params: Params, arrays: Arrays | None = None) -> Learner:
    module, kind = LEARNERS[name].split(".")
    made: Learner = getattr(import_module(f"{__name__}.{module}"), kind)(name, params, arrays or {})
    return made
