"""What the tuner and the studio need from any kind of model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

import numpy as np

Params = dict[str, Any]

# Called after each epoch with (fraction done, training loss, validation loss). It raises to stop the fit.
Monitor = Callable[[float, float, float], None]


def unwatched(fraction: float, training_loss: float, validation_loss: float) -> None:
    """The monitor for a fit that nobody follows."""


@dataclass(frozen=True)
class Score:
    """One figure on unseen data, beside that of the simple baseline."""

    name: str
    value: float
    baseline: float
    baseline_name: str
    lower_is_better: bool = True
    unit: str = ""


@dataclass
class Fitted:
    """A trained model as JSON and arrays alone, so that loading it runs no code."""

    state: dict[str, Any]  # all that predicting needs besides the arrays, preprocessing included
    arrays: dict[str, np.ndarray]
    validation_loss: float
    beats_baseline: bool  # on held-back data; a model that does not raises no alerts
    scores: list[Score]  # the headline first
    # JSON for the task's own pages, such as a confusion matrix. "sensors" is keyed by the tags that the model serves.
    details: dict[str, Any]
    preprocessing: list[str] = field(default_factory=list)  # what was done to the data, a sentence a step


class Problem(Protocol):
    """One run's data, split and windowed once and then shared by all of its trials."""

    @property
    def fingerprint(self) -> str:
        """A digest of the data, equal whenever the same data is loaded."""

    @property
    def data_range(self) -> tuple[datetime, datetime] | None:
        """The first and last time in the data, where it has times."""

    def trial(self, model: str, params: Params, effort: float, seed: int, monitor: Monitor) -> float:
        """The validation loss after `effort` (above 0, at most 1) of a full fit. It never sees the test split."""

    def fit(self, model: str, params: Params, seed: int, monitor: Monitor) -> Fitted:
        """A full fit, with the validation loss of a full trial, scored on data that no trial has seen."""
