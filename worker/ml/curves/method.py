"""What every level-two model provides, so that one loop validates, calibrates and stores them all."""

from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

import numpy as np

from worker.ml.contract import Monitor, Params
from worker.ml.curves.curve import Curve

Arrays = dict[str, np.ndarray]

# Imported on demand: `auto` and the two kernel machines never load torch.
METHODS = {
    "auto": ("auto", "Auto"),
    "transformer-lssvm": ("networks", "TransformerLssvm"),
    "transformer": ("networks", "Transformer"),
    "rnn": ("networks", "Rnn"),
    "lssvm": ("machines", "Lssvm"),
    "svm": ("machines", "Svm"),
}


@dataclass(frozen=True)
class Attempt:
    params: Params
    seed: int
    effort: float
    monitor: Monitor


class Method(Protocol):
    prior: tuple[float, ...]  # for each of its voices, the factor from score to logit before any calibration
    preprocessing: tuple[str, ...]

    def prepare(self, curves: list[Curve]) -> Arrays:
        """What encoding needs to learn from training curves. It sees no labels and no settings."""

    def encode(self, arrays: Arrays, curves: list[Curve]) -> Arrays:
        """Inputs, each with one row a curve."""

    def fit(self, inputs: Arrays, targets: np.ndarray, attempt: Attempt) -> Arrays:
        """`targets` is one-hot."""

    def judge(self, arrays: Arrays, params: Params, inputs: Arrays) -> tuple[np.ndarray, np.ndarray]:
        """Scores as (curve, class, voice), and an embedding of each curve in which look-alikes lie close."""


def method_of(model: str) -> Method:
    module, name = METHODS[model]
    return getattr(import_module(f"worker.ml.curves.{module}"), name)()


def fit_scaling(name: str, features: np.ndarray) -> Arrays:
    deviation = features.std(0)
    floor = 0.05 * np.median(deviation) + 1e-6  # a near-constant feature must not magnify noise
    return {f"{name}.mean": features.mean(0), f"{name}.deviation": deviation + floor}


def scaled(arrays: Arrays, name: str, features: np.ndarray) -> np.ndarray:
    centred = features - arrays[f"{name}.mean"]
    centred /= arrays[f"{name}.deviation"]
    return np.clip(centred, -8, 8, out=centred)
