"""What every model of every task must do. A new task adds a small problem to PROBLEMS."""

import math
from functools import cache

import numpy as np
import pandas as pd
import pytest

from apps.training import archive, catalogue
from apps.training.details import unreadable
from worker.ml.contract import unwatched
from worker.ml.optimizers import OPTIMIZERS
from worker.ml.tuning.space import Space


def forecast_problem():
    from worker.ml.forecast.grid import Grid
    from worker.ml.forecast.problem import ForecastProblem

    steps = np.arange(240)
    face = 0.4 + 0.2 * np.sin(steps / 7) + np.random.default_rng(0).normal(0, 0.01, len(steps))
    table = pd.DataFrame({"T1": face, "air": 2 - face}, pd.date_range("2026-01-01", periods=len(steps), freq="5min"))
    return ForecastProblem(Grid.of_table(table, methane=["T1"]))


def curves_problem():
    from worker.ml.curves.problem import CurveProblem
    from worker.ml.curves.simulator import simulated_set

    return CurveProblem(*simulated_set(42, seed=0))


def fire_problem():
    from tests.worker.ml.fire.painted import painted_pictures
    from worker.ml.fire.problem import FireProblem

    return FireProblem(painted_pictures(6))


def faults_problem():
    from tests.worker.ml.faults.fleets import worn_fleet
    from worker.ml.faults.problem import FaultProblem

    return FaultProblem(worn_fleet(6, seed=0))


PROBLEMS = {
    "fire": cache(fire_problem),
    "forecast": cache(forecast_problem),
    "curves": cache(curves_problem),
    "faults": cache(faults_problem),
}
MODELS = pytest.mark.parametrize(
    ("task", "model"),
    [
        pytest.param(task, model, id=f"{task.name}:{model.name}")
        for task in catalogue.tasks().values()
        for model in task.models
    ],
)


def tiny(model):
    """The lowest corner of the model's ranges, which is legal and cheap, trained for one epoch."""
    params = Space(model.settings).decode(np.zeros(len(model.settings)))
    return {name: 1 if name.endswith("epochs") else value for name, value in params.items()}


def test_the_catalogue_names_every_optimiser():
    assert catalogue.TUNERS.keys() == OPTIMIZERS.keys()


@MODELS
def test_its_defaults_lie_within_its_ranges(task, model):
    space = Space(model.settings)
    assert model.tuner in catalogue.TUNERS
    assert len(space.defaults) == len(model.settings)
    assert space.decode(space.encode(space.defaults)) == space.defaults


@MODELS
def test_it_trains_repeatably_and_its_model_survives_storage(task, model):
    problem, params, fractions = PROBLEMS[task.name](), tiny(model), []
    fitted = problem.fit(model.name, params, 1, lambda fraction, *losses: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert all(0 <= fraction <= 1 + 1e-9 for fraction in fractions)
    assert math.isfinite(fitted.validation_loss)
    # The tuner ranks the two against each other.
    assert problem.trial(model.name, params, 1, 1, unwatched) == pytest.approx(fitted.validation_loss)
    assert math.isfinite(fitted.scores[0].value + fitted.scores[0].baseline)
    assert fitted.preprocessing
    assert not unreadable(task.name, archive.strict_json(fitted.details))  # or its export could not be imported

    stored = archive.unpack(archive.pack(archive.Archive({}, fitted.state, fitted.arrays)))
    assert stored.arrays.keys() == fitted.arrays.keys()
    for name, array in fitted.arrays.items():
        np.testing.assert_array_equal(stored.arrays[name], array)


@pytest.mark.parametrize("task", catalogue.tasks())
def test_the_same_data_has_the_same_fingerprint(task):
    assert PROBLEMS[task].__wrapped__().fingerprint == PROBLEMS[task]().fingerprint
