"""Fitting any network to windows."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from worker.ml import trainer
from worker.ml.contract import Monitor, Params
from worker.ml.forecast.cleaning import denoise
from worker.ml.forecast.examples import Examples
from worker.ml.forecast.grid import LEADS
from worker.ml.forecast.learners.base import OUTLIER, Arrays, Learner, fit_scaler, scaled, typical
from worker.ml.forecast.learners.bodies import BODIES, InformerBiLstm
from worker.ml.forecast.windows import Windows

BATCH_SIZE = 256
EPOCH_BATCHES = 100  # an epoch is at most this long, so that progress shows and time stays bounded
CATCH_UP_SHARE = 0.5  # of the epochs that the first fit needed
HEAD_WIDTH = 96


class Neural(Learner):
    """Subclasses say what the network is and which inputs it takes."""

    def build(self) -> nn.Module:
        raise NotImplementedError

    def raw_inputs(self, windows: Windows) -> list[np.ndarray]:
        return [windows.table]

    def wanted(self, examples: Examples) -> np.ndarray:
        return examples.change / self.arrays["size"]

    def losses(self, predicted: Tensor, wanted: Tensor) -> Tensor:
        """For each row; about 1 for no change."""
        return 2 * nn.functional.huber_loss(predicted, wanted, reduction="none", delta=OUTLIER / 2).mean(dim=1)

    def groups(self, network: nn.Module, schedule: trainer.Schedule) -> list[dict[str, Any]] | None:
        return None

    def fit(self, training: Examples, validation: Examples, effort: float, seed: int, monitor: Monitor) -> None:
        torch.manual_seed(seed)
        inputs = self.raw_inputs(training.windows)
        self.arrays = {f"scaler{index}": fit_scaler(each) for index, each in enumerate(inputs)}
        self.arrays["size"] = typical(training.change)
        self.network = self.build()
        curve: list[float] = []

        def follow(fraction: float, training_loss: float, validation_loss: float) -> None:
            curve.append(validation_loss)
            monitor(fraction, training_loss, validation_loss)

        # Validation is weighted as the score is: by error in % CH4, against that of no change.
        weight = validation.windows.scale**2
        no_change = np.mean(weight[:, None] * (validation.change / self.arrays["size"]) ** 2)
        weight = weight / max(no_change, 1e-3 * weight.mean())
        checks = self._rows(self.raw_inputs(validation.windows), replace(validation, weight=weight))
        self._train(self._rows(inputs, training), checks, self.params["epochs"] * effort, 1, follow)
        self.arrays["best_epoch"] = np.array([np.argmin(curve) + 1])

    def catch_up(self, everything: Examples, seed: int, monitor: Monitor) -> None:
        torch.manual_seed(seed)
        rows = self._rows(self.raw_inputs(everything.windows), everything)
        self._train(rows, [], self.arrays["best_epoch"][0] * CATCH_UP_SHARE, 0.6, monitor)

    def predict(self, windows: Windows) -> np.ndarray:
        return trainer.predict(self.network, *self._scaled(self.raw_inputs(windows))) * self.arrays["size"]

    @cached_property
    def network(self) -> nn.Module:
        network = self.build()
        trainer.load_weights(network, self.arrays, "network.")
        return network

    def _scaled(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        return [scaled(each, self.arrays[f"scaler{index}"]) for index, each in enumerate(inputs)]

    def _rows(self, inputs: list[np.ndarray], examples: Examples) -> list[np.ndarray]:
        return [self.wanted(examples), examples.weight, *self._scaled(inputs)]

    def _train(self, rows: list, checks: list, epochs: float, pace: float, monitor: Monitor) -> None:
        def loss(network: nn.Module, wanted: Tensor, weight: Tensor, *inputs: Tensor) -> Tensor:
            return (self.losses(network(*inputs), wanted) * weight).mean()

        schedule = trainer.Schedule(
            epochs=math.ceil(epochs),
            batch_size=min(BATCH_SIZE, max(32, len(rows[0]) // 32)),  # little data still gets enough steps
            learning_rate=self.params["learning_rate"] * pace,
            weight_decay=self.params["weight_decay"],
            patience=8,
            max_batches=EPOCH_BATCHES,
        )
        trainer.train(self.network, loss, rows, checks, schedule, monitor, self.groups(self.network, schedule))
        self.arrays |= trainer.weights_of(self.network, "network.")


def perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    last = nn.Linear(width, outputs)
    # It starts out forecasting no change.
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), last)


class Perceptron(Neural):
    def build(self) -> nn.Module:
        return perceptron(self.arrays["scaler0"].shape[-1], self.params["width"], len(LEADS))


class SequenceNetwork(nn.Module):
    """A body, and a fully connected head that also sees the past day and the time."""

    def __init__(self, body: Any, context: int) -> None:
        super().__init__()
        self.body, self.head = body, perceptron(body.width + context, HEAD_WIDTH, len(LEADS))

    def forward(self, sequence: Tensor, context: Tensor) -> Tensor:
        return self.head(torch.cat([self.body(sequence), context], dim=-1))


class Sequential(Neural):
    def __init__(self, model: str, params: Params, arrays: Arrays | None = None) -> None:
        super().__init__(params, arrays)
        self.model = model

    def build(self) -> nn.Module:
        body = BODIES[self.model](self.arrays["scaler0"].shape[-1], self.params)
        return SequenceNetwork(body, self.arrays["scaler1"].shape[-1])

    def raw_inputs(self, windows: Windows) -> list[np.ndarray]:
        if self.model == "scba-univariate":
            windows = windows.keeping(np.arange(windows.alive.shape[1]) == 0)
        sequence = denoise(windows.sequence, self.params.get("denoising", 0))
        return [np.dstack([sequence, np.diff(sequence, axis=1, prepend=sequence[:, :1])]), windows.context]

    def groups(self, network: Any, schedule: trainer.Schedule) -> list[dict[str, Any]] | None:
        """The Informer-BiLSTM paper gives each branch its own learning rate, and L2 to the BiLSTM alone."""
        if not isinstance(network.body, InformerBiLstm):
            return None
        rate = schedule.learning_rate * self.params["informer_learning_rate"] / self.params["learning_rate"]
        return [
            {"params": network.body.informer.parameters(), "lr": rate, "weight_decay": 0},
            {"params": [*network.body.bilstm.parameters(), *network.head.parameters()]},
        ]
