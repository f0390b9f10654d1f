"""Training a site's forecast: split by time, fit, score on days that nothing has seen, then catch up."""

import hashlib
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from minesafety.epoch import DAY, HOUR, MINUTE, from_ms
from minesafety.refusal import Refusal
from worker.ml.contract import Fitted, Monitor, Params, Score
from worker.ml.forecast import band
from worker.ml.forecast.examples import Examples, to_learn, to_score, usable
from worker.ml.forecast.forecaster import Forecaster, point_forecast
from worker.ml.forecast.grid import LEADS, Grid
from worker.ml.forecast.learners import make_learner
from worker.ml.forecast.learners.base import Learner
from worker.ml.forecast.learners.blend import Blend
from worker.ml.forecast.progress import Progress
from worker.ml.forecast.selection import choose_layout
from worker.ml.forecast.spread import Spread
from worker.ml.forecast.windows import WindowCutter
from worker.ml.metrics import regression_errors, rmse

# These bound the time and memory of a fit, however many sensors and days there are.
MOST_TO_LEARN, MOST_TO_VALIDATE, MOST_TO_TEST = 100_000, 10_000, 30_000
HELD_OUT_SHARE, LONGEST_HELD_OUT = 0.15, 7 * DAY  # for validation, and again for the test
LEAST_DATA = 12 * HOUR
NEAR_ZERO = 0.01  # % CH4: one count of a usual sensor
UNIT = "% CH4"
PREPROCESSING = (
    "Readings were averaged into {minutes}-minute steps, with each step's peak kept beside its mean.",
    "Bad and calibrating readings, and brief spikes like those of test gas, were left out of training and scoring.",
    "Gaps in each two-hour window were filled by third-order exponential smoothing.",
    "Up to four neighbours were chosen for each sensor by Pearson correlation on the training days.",
    "The model predicts the change from the newest reading, in proportion to the recent level.",
    "After it was scored, the model also learnt from the validation and test days, which are the newest.",
)


class ForecastProblem:
    def __init__(self, grid: Grid) -> None:
        origins = usable(grid, np.flatnonzero(grid.is_methane))
        times = np.flatnonzero(origins.any(axis=0))
        if len(times) * grid.step < LEAST_DATA:
            raise Refusal(
                f"A forecast needs at least {LEAST_DATA // HOUR} hours of good methane readings, at most five minutes "
                f"apart, and two days is better. There are {len(times) * grid.step / HOUR:.1f} hours."
            )
        # Counting only cells with readings keeps a long gap from swallowing a held-out part.
        held_out = min(int(HELD_OUT_SHARE * len(times)), grid.cells(LONGEST_HELD_OUT))
        self.grid, self.validation_start, self.test_start = grid, int(times[-2 * held_out]), int(times[-held_out])
        targets = np.flatnonzero(grid.is_methane)[origins.any(axis=1)]
        self.layout, self.heat_maps = choose_layout(grid.part(0, self.validation_start), targets)
        self.cutter = WindowCutter(grid, self.layout)
        self._last_trial: tuple[tuple, Learner] | None = None
        self.data_range = (self._moment(times[0]), self._moment(-1))
        self.fingerprint = hashlib.sha256(grid.times.tobytes() + grid.means.tobytes()).hexdigest()

    @cached_property
    def training(self) -> Examples:
        return to_learn(self.cutter, self.validation_start, MOST_TO_LEARN)

    @cached_property
    def validation(self) -> Examples:
        return to_score(self.cutter, self.validation_start, self.test_start, MOST_TO_VALIDATE)

    @cached_property
    def test(self) -> Examples:
        return to_score(self.cutter, self.test_start, len(self.grid.times), MOST_TO_TEST)

    def trial(self, model: str, params: Params, effort: float, seed: int, monitor: Monitor) -> float:
        learner = self._learn(model, params, effort, seed, Progress(monitor).shown(1))
        self._last_trial = ((model, params, effort, seed), learner)
        return self._validation_loss(learner)

    def assess(self, model: str, params: Params, seed: int, monitor: Monitor) -> list[dict[str, Any]]:
        """A model's errors at each lead on the test days, for comparing models without keeping them."""
        learner = self._learn(model, params, 1, seed, Progress(monitor).shown(1))
        return self._by_lead(point_forecast(learner, self.test.windows))

    def fit(self, model: str, params: Params, seed: int, monitor: Monitor) -> Fitted:
        progress, grid, validation = Progress(monitor), self.grid, self.validation
        learner, spread = self._learn(model, params, 1, seed, progress.shown(0.5)), Spread()
        spread.fit(self.training, validation, 1, seed, progress.quiet(0.1))
        phase = int(grid.times[0] % grid.step)
        keys = list(grid.keys)
        forecaster = Forecaster(model, params, keys, grid.step, phase, self.layout, learner, spread, np.ones(0))
        seen = forecaster.outlook(validation.windows)
        forecaster.stretch = band.calibrate(
            band.needed_stretch(validation.actual, seen.forecast, seen.below, seen.above)
        )
        loss = self._validation_loss(learner)
        details = self._details(forecaster)
        scores = _scores(details["by_lead"])
        wins = rmse(seen.forecast[:, -1], validation.actual[:, -1]) < rmse(seen.now, validation.actual[:, -1]) - 1e-7
        # A few hours of validation can flatter, and a model shown to be worse than no change must not alert.
        wins = wins and loss < 1 and details["by_lead"][-1]["rmse"] <= details["by_lead"][-1]["no_change"]["rmse"]
        everything = to_learn(self.cutter, len(grid.times), MOST_TO_LEARN)
        learner.catch_up(everything, seed, progress.quiet(0.35))
        spread.catch_up(everything, seed, progress.quiet(0.05))
        steps = [step.format(minutes=grid.step // MINUTE) for step in PREPROCESSING]
        return Fitted(*forecaster.save(), loss, wins, scores, details, steps)

    def _learn(self, model: str, params: Params, effort: float, seed: int, monitor: Monitor) -> Learner:
        last, self._last_trial = self._last_trial, None
        if last and last[0] == (model, params, effort, seed):  # a tuner fits its new leader straight after trying it
            return last[1]
        learner = make_learner(model, params)
        learner.fit(self.training, self.validation, effort, seed, monitor)
        return learner

    def _validation_loss(self, learner: Learner) -> float:
        return self.validation.relative_loss(learner.predict(self.validation.windows))

    def _by_lead(self, forecast: np.ndarray) -> list[dict[str, Any]]:
        actual, now = self.test.actual, self.test.windows.now
        return [
            {
                "lead": lead,
                **regression_errors(forecast[:, index], actual[:, index], NEAR_ZERO),
                "no_change": regression_errors(now, actual[:, index], NEAR_ZERO),
            }
            for index, lead in enumerate(LEADS)
        ]

    def _details(self, forecaster: Forecaster) -> dict[str, Any]:
        test, outlook = self.test, forecaster.outlook(self.test.windows)
        needed = band.needed_stretch(test.actual, outlook.forecast, outlook.below, outlook.above)
        sensors = {key: dict(heat_map) for key, heat_map in self.heat_maps.items()}
        for target in np.unique(test.windows.target):
            rows = test.windows.target == target
            sensors[self.grid.keys[self.layout.targets[target]]] |= {
                "rmse": rmse(outlook.forecast[rows, -1], test.actual[rows, -1]),
                "no_change": rmse(outlook.now[rows], test.actual[rows, -1]),
            }
        return {
            "by_lead": self._by_lead(outlook.forecast),
            "coverage": float(np.mean(needed[:, -1] <= forecaster.stretch[-1])),
            "weights": forecaster.learner.weights if isinstance(forecaster.learner, Blend) else {},
            "test_from": self._moment(self.test_start).isoformat(),
            "test_to": self._moment(-1).isoformat(),
            "step_ms": self.grid.step,
            "phase_ms": forecaster.phase,
            "sensors": sensors,
        }

    def _moment(self, cell: int) -> datetime:
        return from_ms(self.grid.times[cell])


def _scores(by_lead: list[dict[str, Any]]) -> list[Score]:
    return [
        Score(f"RMSE at {row['lead']} minutes", row["rmse"], row["no_change"]["rmse"], "no change", unit=UNIT)
        for row in reversed(by_lead)
    ]
