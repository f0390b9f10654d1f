"""Every forecasting model, by its name in the catalogue."""

from worker.ml.contract import Params
from worker.ml.forecast.learners.base import Arrays, Learner
from worker.ml.forecast.learners.blend import Blend
from worker.ml.forecast.learners.bodies import BODIES
from worker.ml.forecast.learners.neural import Perceptron, Sequential
from worker.ml.forecast.learners.simple import Linear, NoChange
from worker.ml.forecast.learners.trees import Trees

TABULAR: dict[str, type[Learner]] = {"no-change": NoChange, "linear": Linear, "trees": Trees, "mlp": Perceptron}


def make_learner(model: str, params: Params, arrays: Arrays | None = None) -> Learner:
    if model == "auto":
        return Blend(make_learner, params, arrays)
    return Sequential(model, params, arrays) if model in BODIES else TABULAR[model](params, arrays)
