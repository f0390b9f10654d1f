"""The one training loop for every torch network."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from minesafety.refusal import Refusal
from worker.ml.contract import Monitor, unwatched

# Called as loss(network, *batch); returns the batch's mean loss.
Loss = Callable[..., Tensor]
EVALUATION_BATCH = 1024


class Diverged(Refusal):
    def __init__(self) -> None:
        super().__init__("Training diverged: the loss is no longer a number. Try a lower learning rate.")


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int = 128
    learning_rate: float = 3e-3  # the peak of one cycle of warm-up and decay
    weight_decay: float = 1e-2
    patience: int = 5  # epochs without a better validation loss
    max_batches: int | None = None  # in one epoch, which bounds the time however much data there is


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def train(
    network: nn.Module,
    loss: Loss,
    training: Sequence[np.ndarray],
    validation: Sequence[np.ndarray],
    schedule: Schedule,
    monitor: Monitor = unwatched,
    groups: list[dict[str, Any]] | None = None,
) -> float:
    """Leave `network` on the CPU with the weights of its best epoch, and return that epoch's validation loss.

    `training` and `validation` are arrays with one row per example. With no validation rows every epoch runs and
    the last is kept. `groups` are torch parameter groups, for parts with their own rate or decay. Call
    `torch.manual_seed` before building the network to make the fit repeatable.
    """
    network.to(device())
    batches_per_epoch = math.ceil(len(training[0]) / schedule.batch_size)
    batches_per_epoch = min(batches_per_epoch, schedule.max_batches or batches_per_epoch)
    optimizer = torch.optim.AdamW(
        groups or network.parameters(), lr=schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps = schedule.epochs * batches_per_epoch
    rates = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _one_cycle(step, steps))
    batches = _shuffled(training, schedule.batch_size)
    validating = bool(len(validation) and len(validation[0]))
    best_loss, best_epoch, best_weights = math.inf, 0, network.state_dict()
    for epoch in range(schedule.epochs):
        network.train()
        losses = []
        for _ in range(batches_per_epoch):
            losses.append(_step(network, loss(network, *next(batches)), optimizer))
            rates.step()
        training_loss = float(np.mean(losses))
        validation_loss = _mean_loss(network, loss, validation) if validating else training_loss
        if not math.isfinite(validation_loss):
            raise Diverged
        monitor((epoch + 1) / schedule.epochs, training_loss, validation_loss)
        if validation_loss < best_loss or not validating:
            best_loss, best_epoch, best_weights = validation_loss, epoch, deepcopy(network.state_dict())
        elif epoch - best_epoch >= schedule.patience:
            break
    network.load_state_dict(best_weights)
    network.cpu().eval()
    return best_loss


@torch.no_grad()
def predict(network: nn.Module, *inputs: np.ndarray) -> np.ndarray:
    """`network(*inputs)`, in batches, on whichever device holds it."""
    network.eval()
    return np.concatenate([network(*batch).cpu().numpy() for batch in _in_order(network, inputs)])


def weights_of(network: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    return {prefix + name: tensor.cpu().contiguous().numpy() for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, arrays: dict[str, np.ndarray], prefix: str = "") -> None:
    network.load_state_dict({name: torch.tensor(arrays[prefix + name]) for name in network.state_dict()})
    network.eval()


def _one_cycle(step: int, steps: int) -> float:
    warm_up = max(1, steps // 10)
    if step < warm_up:
        return (step + 1) / warm_up
    return 0.5 * (1 + math.cos(math.pi * (step - warm_up) / max(1, steps - warm_up)))


def _step(network: nn.Module, loss: Tensor, optimizer: torch.optim.Optimizer) -> float:
    if not math.isfinite(value := loss.item()):
        raise Diverged
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
    optimizer.step()
    return value


def _shuffled(arrays: Sequence[np.ndarray], batch_size: int) -> Iterator[list[Tensor]]:
    """Endless batches of near-equal size, so that batch normalisation never meets a lone last row."""
    tensors = [torch.as_tensor(array) for array in arrays]
    while True:
        for rows in torch.randperm(len(tensors[0])).tensor_split(math.ceil(len(tensors[0]) / batch_size)):
            yield [tensor[rows].to(device()) for tensor in tensors]


def _in_order(network: nn.Module, arrays: Sequence[np.ndarray]) -> Iterator[list[Tensor]]:
    where = next(network.parameters()).device
    for start in range(0, max(1, len(arrays[0])), EVALUATION_BATCH):
        yield [torch.as_tensor(array[start : start + EVALUATION_BATCH]).to(where) for array in arrays]


@torch.no_grad()
def _mean_loss(network: nn.Module, loss: Loss, arrays: Sequence[np.ndarray]) -> float:
    network.eval()
    return sum(loss(network, *batch).item() * len(batch[0]) for batch in _in_order(network, arrays)) / len(arrays[0])
