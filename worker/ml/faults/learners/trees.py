"""Boosted trees, and a random forest for few examples with many features."""

from functools import cached_property
from typing import Any

import lightgbm
import numpy as np

from worker.ml.faults.examples import Examples
from worker.ml.faults.learners.base import Learner, Lesson

SHARED = {"max_bin": 63, "verbose": -1, "deterministic": True, "force_col_wise": True, "feature_pre_filter": False}
MOST_ROWS = 12_000  # neighbouring steps say much the same


class Trees(Learner):
    def fit(self, lesson: Lesson) -> None:
        rows = np.random.default_rng(lesson.seed).permutation(len(lesson.examples))[:MOST_ROWS]
        table, targets = lesson.examples[rows].table(), lesson.targets[rows]
        self.arrays["classes"] = np.array([targets.classes])
        if targets.has_life:
            self._grow("life", lightgbm.Dataset(table, targets.life), {"objective": "l2"}, lesson)
        if targets.counts.any():
            known = targets.label >= 0
            data = lightgbm.Dataset(table[known], targets.label[known], weight=targets.weights[known])
            many = {"objective": "multiclass", "num_class": targets.classes}
            self._grow("label", data, many if targets.classes > 2 else {"objective": "binary"}, lesson)
        lesson.monitor(1, np.nan, np.nan)

    def predict(self, examples: Examples) -> np.ndarray:
        table, said = examples.table(), np.zeros((len(examples), 1 + self.arrays["classes"].item()))
        if "life" in self._boosters:
            said[:, 0] = self._boosters["life"].predict(table)
        if "label" in self._boosters:
            chances = np.asarray(self._boosters["label"].predict(table))
            said[:, 1:] = np.log((np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances) + 1e-4)
        return said

    def _settings(self, trees_a_round: int, effort: float) -> dict[str, Any]:
        """With a tree for each of many classes, fewer and larger steps keep the time in bounds."""
        haste = max(1, trees_a_round / 2) / effort
        return {
            "num_iterations": max(1, round(self.params["rounds"] / haste)),
            "learning_rate": min(0.3, self.params["tree_rate"] * haste**0.75),
            "num_leaves": self.params["leaves"],
            "feature_fraction": self.params["feature_share"],
            "lambda_l2": 10,
        }

    def _grow(self, name: str, data: lightgbm.Dataset, objective: dict[str, Any], lesson: Lesson) -> None:
        settings = SHARED | objective | self._settings(objective.get("num_class", 1), lesson.effort)
        leaf = int(np.clip(len(lesson.examples) // 100, 2, 40))
        booster = lightgbm.train({"min_data_in_leaf": leaf, "seed": lesson.seed} | settings, data)
        self.arrays[name] = np.frombuffer(booster.model_to_string().encode(), np.uint8)

    @cached_property
    def _boosters(self) -> dict[str, lightgbm.Booster]:
        kept = [name for name in ("life", "label") if name in self.arrays]
        return {name: lightgbm.Booster(model_str=self.arrays[name].tobytes().decode()) for name in kept}


class Forest(Trees):
    def _settings(self, trees_a_round: int, effort: float) -> dict[str, Any]:
        return {
            "boosting": "rf",
            "num_iterations": max(1, round(self.params["rounds"] * effort / trees_a_round)),
            "num_leaves": self.params["leaves"],
            "bagging_fraction": 0.5,
            "bagging_freq": 1,
            "feature_fraction": 0.1,
            "max_bin": 31,
        }
