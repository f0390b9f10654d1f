"""The detector's training loop. Unlike `worker.ml.trainer`, it makes its batches as it goes, and can be resumed."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from worker.ml.fire.blocks import Conv
from worker.ml.fire.boxes import flames_in
from worker.ml.fire.detector import COARSEST_STRIDE, fitted_in
from worker.ml.fire.loss import detection_loss
from worker.ml.fire.mosaic import Batches
from worker.ml.fire.muon import Muon
from worker.ml.fire.network import Yolo
from worker.ml.fire.pictures import Picture
from worker.ml.fire.scoring import LOWEST_SCORE, Results
from worker.ml.trainer import Diverged, device

WARM_UP, LAST_MOSAIC = 0.02, 0.88  # shares of the training
ADAM_SHARE = 0.4  # Adam's rate, as a share of Muon's
FIRST_AVERAGED, AVERAGED_EVERY = 200, 4  # steps


@dataclass(frozen=True)
class Recipe:
    """Training ends after `views` or after `cpu_seconds`, and the rate falls to nothing by then."""

    views: float = math.inf
    cpu_seconds: float = math.inf
    learning_rate: float = 0.014
    backbone_share: float = 1.0  # of that rate; below 1 for a backbone that has already learnt, whose stem is then kept
    batch_size: int = 16  # with fewer, torch on one thread leaves oneDNN for a slower convolution
    mosaic_share: float = 0.6
    crop: float = 0.7  # a view's side, as a share of the picture's
    is_underground: bool = False  # whether views get simulated lamps, glare and dust


class Training:
    def __init__(self, network: Yolo, pictures: Sequence[Picture], recipe: Recipe, seed: int) -> None:
        self.network, self.recipe = network.to(device(), memory_format=torch.channels_last), recipe  # type: ignore[call-overload]
        self.batches = Batches(pictures, network.design.size, seed, recipe.is_underground)
        self.kept = nn.ModuleList([network.backbone.stem, network.backbone.blocks[0]] * (recipe.backbone_share < 1))
        self.kept.requires_grad_(False)
        self.optimizers = _optimizers(network, recipe)
        self.average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.96), use_buffers=True)
        self.steps, self.cpu_seconds = 0, 0.0

    @property
    def done(self) -> float:
        views = self.steps * self.recipe.batch_size
        return min(1.0, max(views / self.recipe.views, self.cpu_seconds / self.recipe.cpu_seconds))

    @property
    def result(self) -> Yolo:
        """The average of the latest weights."""
        assert isinstance(self.average.module, Yolo)
        return self.average.module.eval()

    def run_until(self, share: float) -> float:
        """Train until that share is done, and return the mean loss on the way."""
        self.network.train()
        self.kept.eval()
        losses: list[float] = []
        while self.done < share or not losses:
            started = time.process_time()
            losses.append(self._step())
            self.cpu_seconds += time.process_time() - started
        return float(np.mean(losses))

    def _step(self) -> float:
        recipe, network = self.recipe, self.network
        side = max(2, round(network.design.size * recipe.crop / COARSEST_STRIDE)) * COARSEST_STRIDE
        drawn = self.batches.draw(recipe.batch_size, side, recipe.mosaic_share * (self.done < LAST_MOSAIC))
        views, owners, boxes = (torch.as_tensor(array, device=device()) for array in drawn)
        with torch.autocast(device().type, torch.bfloat16, enabled=_has_bfloat16()):
            outputs = network(views)
        cells = network.head.cells([(side // stride,) * 2 for stride in network.head.strides], device())
        loss = detection_loss(outputs, cells.T, owners, boxes)
        if not math.isfinite(loss.item()):
            raise Diverged
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        rate = min(0.05 + self.done / WARM_UP, 1.0, 0.02 + 1.25 * (1 - self.done))
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * rate
            optimizer.step()
        self.steps += 1
        # Early weights would linger in the average of a short training.
        if self.steps < FIRST_AVERAGED:
            self.average.n_averaged.zero_()
        if self.steps < FIRST_AVERAGED or self.steps % AVERAGED_EVERY == 0:
            self.average.update_parameters(network)
        return loss.item()

    def state_dict(self) -> dict[str, Any]:
        parts = [part.state_dict() for part in (self.network, self.average, *self.optimizers)]
        random = self.batches.random.bit_generator.state
        return {"parts": parts, "steps": self.steps, "cpu_seconds": self.cpu_seconds, "random": random}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part, saved in zip((self.network, self.average, *self.optimizers), state["parts"], strict=True):
            part.load_state_dict(saved)
        self.steps, self.cpu_seconds = state["steps"], state["cpu_seconds"]
        self.batches.random.bit_generator.state = state["random"]


@torch.no_grad()
def results_of(network: Yolo, pictures: Sequence[Picture]) -> Results:
    found = []
    for picture in pictures:
        batch, shown = fitted_in(picture.pixels(), network.design.size)
        outputs = network(torch.as_tensor(batch, device=network.mean.device))
        found.append(flames_in(outputs[0].cpu().numpy(), shown, LOWEST_SCORE))
    return Results(found, [picture.boxes for picture in pictures])


def _has_bfloat16() -> bool:
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _optimizers(network: Yolo, recipe: Recipe) -> list[torch.optim.Optimizer]:
    turned, others = [], []
    for part, share in ((network.backbone, recipe.backbone_share), (network.neck, 1), (network.head, 1)):
        dense = {id(unit.conv.weight) for unit in part.modules() if isinstance(unit, Conv) and unit.conv.groups == 1}
        learning = [weight for weight in part.parameters() if weight.requires_grad]
        peak = recipe.learning_rate * share
        turned.append({"params": [weight for weight in learning if id(weight) in dense], "peak": peak})
        others.append({"params": [weight for weight in learning if id(weight) not in dense], "peak": peak * ADAM_SHARE})
    return [Muon(turned), torch.optim.AdamW(others, weight_decay=0.01, fused=True)]
