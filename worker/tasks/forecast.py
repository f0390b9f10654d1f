"""What training needs from the forecast task."""

from apps.sensors.readings import LATEST, to_ms
from apps.training.models import ModelVersion, Run
from worker.ml.forecast.problem import ForecastProblem
from worker.tasks.forecast_data import training_grid
from worker.tasks.forecast_upkeep import refresh_site


def load_problem(run: Run) -> ForecastProblem:
    return ForecastProblem(training_grid(run.site, to_ms(run.until) if run.until else LATEST))


def activated(version: ModelVersion) -> None:
    refresh_site(version.site)
