"""Gradient-boosted trees, one ensemble for each lead."""

from functools import cached_property

import lightgbm
import numpy as np
import torch

from worker.ml.contract import Monitor
from worker.ml.forecast.examples import Examples
from worker.ml.forecast.grid import LEADS
from worker.ml.forecast.learners.base import OUTLIER, Learner, typical
from worker.ml.forecast.windows import Windows

# The nearer leads are easier and matter less, so they take fewer, larger steps.
HASTE = (5, 5, 5, 1)
BINNING = {"max_bin": 63, "bin_construct_sample_cnt": 20_000, "feature_pre_filter": False, "verbose": -1}


class Trees(Learner):
    def fit(self, training: Examples, validation: Examples, effort: float, seed: int, monitor: Monitor) -> None:
        most = [max(1, round(self.params["rounds"] * effort / haste)) for haste in HASTE]
        boosters = self._grow(training, most, seed, monitor)
        tried = [np.unique(np.linspace(rounds / 5, rounds, 5).round().clip(1).astype(int)) for rounds in most]
        self.arrays["rounds"] = np.array(
            [self._best_rounds(booster, tried[lead], validation, lead) for lead, booster in enumerate(boosters)]
        )
        self._keep(boosters)
        sample = training[:: max(1, len(training) // len(validation))]
        monitor(1, *(each.relative_loss(self.predict(each.windows)) for each in (sample, validation)))

    def catch_up(self, everything: Examples, seed: int, monitor: Monitor) -> None:
        self._keep(self._grow(everything, self.arrays["rounds"].tolist(), seed, monitor))

    def predict(self, windows: Windows) -> np.ndarray:
        columns = [booster.predict(windows.table, num_threads=torch.get_num_threads()) for booster in self._boosters]
        return np.column_stack(columns).astype(np.float32)

    def _grow(self, examples: Examples, rounds: list[int], seed: int, monitor: Monitor) -> list[lightgbm.Booster]:
        shared = BINNING | {
            "num_leaves": self.params["leaves"],
            "min_data_in_leaf": self.params["leaf_size"],
            "feature_fraction": self.params["feature_share"],
            "lambda_l2": 10,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": torch.get_num_threads(),
        }
        bound = OUTLIER * typical(examples.change)
        change = examples.change.clip(-bound, bound)
        data = lightgbm.Dataset(examples.windows.table, change[:, 0], weight=examples.weight, params=shared).construct()
        boosters = []
        for lead, haste in enumerate(HASTE):
            rate = min(0.5, self.params["learning_rate"] * haste**0.75)
            data.set_label(np.ascontiguousarray(change[:, lead]))
            boosters.append(lightgbm.train(shared | {"learning_rate": rate}, data, rounds[lead]))
            monitor(sum(rounds[: lead + 1]) / sum(rounds), np.nan, np.nan)
        return boosters

    @staticmethod
    def _best_rounds(booster: lightgbm.Booster, tried: np.ndarray, validation: Examples, lead: int) -> int:
        windows = validation.windows
        parts = [
            booster.predict(windows.table, start_iteration=start, num_iteration=stop - start)
            for start, stop in zip([0, *tried], tried, strict=False)
        ]
        errors = (np.cumsum(np.array(parts), axis=0) - validation.change[:, lead]) * windows.scale
        return int(tried[np.mean(errors**2, axis=1).argmin()])

    def _keep(self, boosters: list[lightgbm.Booster]) -> None:
        for lead, booster, rounds in zip(LEADS, boosters, self.arrays["rounds"], strict=True):
            self.arrays[f"text{lead}"] = np.frombuffer(booster.model_to_string(int(rounds)).encode(), np.uint8)
        vars(self).pop("_boosters", None)

    @cached_property
    def _boosters(self) -> list[lightgbm.Booster]:
        return [lightgbm.Booster(model_str=self.arrays[f"text{lead}"].tobytes().decode()) for lead in LEADS]
