"""What the two torch learners share: the loss, the schedule, and the weights' way into and out of arrays."""

import math
from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from worker.ml import trainer
from worker.ml.faults.examples import Examples, Targets
from worker.ml.faults.learners.base import Learner, Lesson

BATCH = 128
EPOCHS = 10  # reports of progress; the number of batches sets the length
MOST_PASSES = 80  # over a small set
LIFE_WEIGHT = 20  # brings the squared error of a share of the cap level with the classes' cross-entropy
MOST_WATCHED = 1500


class Neural(Learner):
    """Its network gives (member, example, 1 + class), and the members of an ensemble are averaged."""

    noise = 0.0
    _network: nn.Module | None = None

    @abstractmethod
    def inputs(self, examples: Examples) -> list[np.ndarray]: ...

    @abstractmethod
    def build(self, examples: Examples, inputs: list[np.ndarray], outputs: int) -> nn.Module: ...

    def show(self, network: nn.Module, examples: Examples) -> None:
        """Give the network whatever the examples share."""

    def teach(self, lesson: Lesson, batches: int, learning_rate: float, weight_decay: float) -> None:
        torch.manual_seed(lesson.seed)
        self.noise = lesson.noise
        training = self._rows(lesson.examples, lesson.targets)
        self.arrays["outputs"] = np.array([1 + lesson.targets.classes])
        network = self.build(lesson.examples, training[3:], 1 + lesson.targets.classes)
        self.show(network, lesson.examples)
        watched = []
        if lesson.validation:
            every = 1 + len(lesson.validation[0]) // MOST_WATCHED
            watched = [array[::every] for array in self._rows(*lesson.validation)]
        in_a_pass = math.ceil(len(lesson.examples) / BATCH)
        batches = max(1, round(min(batches, MOST_PASSES * max(2, in_a_pass)) * lesson.effort))
        in_an_epoch = min(in_a_pass, math.ceil(batches / EPOCHS))
        epochs = math.ceil(batches / in_an_epoch)
        schedule = trainer.Schedule(epochs, BATCH, learning_rate, weight_decay, epochs, in_an_epoch)
        trainer.train(network, _loss, training, watched, schedule, lesson.monitor)
        self.arrays |= trainer.weights_of(network, "weights.")
        self._network = network

    def predict(self, examples: Examples) -> np.ndarray:
        inputs = self.inputs(examples)
        if self._network is None:
            self._network = self.build(examples, inputs, self.arrays["outputs"].item())
            trainer.load_weights(self._network, self.arrays, "weights.")
        self.show(self._network, examples)
        return trainer.predict(_Averaged(self._network), *inputs)

    def _rows(self, examples: Examples, targets: Targets) -> list[np.ndarray]:
        return [targets.life.astype(np.float32), targets.label, targets.weights, *self.inputs(examples)]


class _Averaged(nn.Module):
    def __init__(self, members: nn.Module) -> None:
        super().__init__()
        self.members = members

    def forward(self, *inputs: Tensor) -> Tensor:
        said = self.members(*inputs)
        return torch.cat([said[..., :1].sigmoid(), said[..., 1:]], dim=-1).mean(0)


def _loss(network: nn.Module, life: Tensor, label: Tensor, weight: Tensor, *inputs: Tensor) -> Tensor:
    said = network(*inputs)
    loss = LIFE_WEIGHT * ((said[..., 0].sigmoid() - life.nan_to_num()).square() * life.isfinite()).mean()
    if said.shape[-1] > 1:
        logits, wanted = said[..., 1:].transpose(1, 2), label.expand(len(said), -1)
        loss = loss + (weight * cross_entropy(logits, wanted, ignore_index=-1, reduction="none")).mean()
    return loss
