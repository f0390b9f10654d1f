"""Boosted trees, and a random forest for few examples with many features."""

from functools import cached_property
from typing import Any

import lightgbm
import numpy as np
from scipy.stats import rankdata

from worker.ml.faults.examples import Examples
from worker.ml.faults.learners.base import Learner, Lesson

SHARED = {"verbose": -1, "deterministic": True, "force_col_wise": True, "feature_pre_filter": False}
MOST_ROWS = 12_000  # neighbouring steps say much the same
TELLING_FEATURES = 60
TEXT = "text."


class Grown(Learner):
    """Its boosters are kept as LightGBM's own text."""

    def grow(self, name: str, data: lightgbm.Dataset, settings: dict[str, Any], lesson: Lesson) -> None:
        booster = lightgbm.train(SHARED | settings | {"seed": lesson.seed, "num_leaves": self.params["leaves"]}, data)
        self.arrays[TEXT + name] = np.frombuffer(booster.model_to_string().encode(), np.uint8)
        self.arrays["classes"] = np.array([lesson.targets.classes])

    @cached_property
    def boosters(self) -> dict[str, lightgbm.Booster]:
        texts = {name.removeprefix(TEXT): text for name, text in self.arrays.items() if name.startswith(TEXT)}
        return {name: lightgbm.Booster(model_str=text.tobytes().decode()) for name, text in texts.items()}


class Trees(Grown):
    def fit(self, lesson: Lesson) -> None:
        rows = np.random.default_rng(lesson.seed).permutation(len(lesson.examples))[:MOST_ROWS]
        table, targets = lesson.examples[rows].table(), lesson.targets[rows]
        self.arrays["classes"] = np.array([targets.classes])
        if targets.has_life:
            self.grow("life", lightgbm.Dataset(table, targets.life), self._settings(1, lesson), lesson)
        if targets.counts.any():
            known = targets.label >= 0
            data = lightgbm.Dataset(table[known], targets.label[known], weight=targets.weights[known])
            many = {"objective": "multiclass", "num_class": targets.classes}
            objective = many if targets.classes > 2 else {"objective": "binary"}
            self.grow("label", data, objective | self._settings(targets.classes, lesson), lesson)
        lesson.monitor(1, np.nan, np.nan)

    def predict(self, examples: Examples) -> np.ndarray:
        table, said = examples.table(), np.zeros((len(examples), 1 + self.arrays["classes"].item()))
        if "life" in self.boosters:
            said[:, 0] = self.boosters["life"].predict(table)
        if "label" in self.boosters:
            chances = np.asarray(self.boosters["label"].predict(table))
            said[:, 1:] = np.log((np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances) + 1e-4)
        return said

    def _settings(self, classes: int, lesson: Lesson) -> dict[str, Any]:
        """With a tree for each of many classes, fewer and larger steps keep the time in bounds."""
        haste = max(1, classes / 2) / lesson.effort
        return {
            "num_iterations": max(1, round(self.params["rounds"] / haste)),
            "learning_rate": min(0.3, self.params["tree_rate"] * haste**0.75),
            "feature_fraction": self.params["feature_share"],
            "min_data_in_leaf": int(np.clip(len(lesson.examples) // 100, 2, 40)),
            "max_bin": 63,
            "lambda_l2": 10,
        }


class Forest(Grown):
    """Each class against the rest, from balanced samples. Half of the trees see only the most telling features."""

    def fit(self, lesson: Lesson) -> None:
        table, targets = lesson.examples.table(), lesson.targets
        ranks = rankdata(np.nan_to_num(table), axis=0) - (len(table) + 1) / 2
        self.arrays["classes"] = np.array([targets.classes])
        asked = [each for each in range(targets.classes) if 0 < targets.counts[each] < len(table)]
        asked = asked[:1] if targets.classes == 2 else asked
        for each in asked:
            member = targets.label == each
            telling = np.argsort(-np.abs(ranks[member].mean(0)) / (ranks.std(0) + 1e-9))[:TELLING_FEATURES]
            settings = self._settings(member.mean(), self.params["rounds"] * lesson.effort / len(asked))
            for view, columns in enumerate((np.arange(table.shape[1]), telling)):
                self.arrays[f"columns.{each}.{view}"] = columns
                self.grow(f"{each}.{view}", lightgbm.Dataset(table[:, columns], member.astype(int)), settings, lesson)

    def predict(self, examples: Examples) -> np.ndarray:
        table, votes = examples.table(), np.zeros((len(examples), self.arrays["classes"].item()))
        for name, booster in self.boosters.items():
            votes[:, int(name.split(".")[0])] += (
                np.asarray(booster.predict(table[:, self.arrays[f"columns.{name}"]])) / 2
            )
        if votes.shape[1] == 2:
            votes[:, 1] = 1 - votes[:, 0]
        return np.column_stack([np.zeros(len(examples)), np.log(votes + 0.01)])

    @staticmethod
    def _settings(share: float, trees: float) -> dict[str, Any]:
        return {
            "boosting": "rf",
            "objective": "binary",  # the only one under which LightGBM samples the two sides apart
            "boost_from_average": False,
            "num_iterations": max(1, round(trees)),
            "pos_bagging_fraction": 0.8 * min(1, 2 * (1 - share) / share),
            "neg_bagging_fraction": 0.8 * min(1, 2 * share / (1 - share)),
            "bagging_freq": 1,
            "feature_fraction": 0.15,
            "min_data_in_leaf": 3,
            "max_bin": 31,
        }
