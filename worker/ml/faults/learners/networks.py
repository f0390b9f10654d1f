"""Several small perceptrons, trained side by side as one network."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, silu

from worker.ml.faults.examples import Examples
from worker.ml.faults.learners.base import Lesson
from worker.ml.faults.learners.neural import Neural

MEMBERS, WIDTH = 4, 48
MEDIA_WIDTH, MEDIA_DROPOUT = 8, 0.4  # recordings are few and their descriptors many
BATCHES_A_ROUND = 4
RATE, DECAY = 1e-2, 0.3


class Layers(nn.Module):
    """One linear layer for each member."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(MEMBERS, inputs, outputs) - 1) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(MEMBERS, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, values.expand(MEMBERS, -1, -1), self.weight)


class Ensemble(nn.Module):
    def __init__(self, sensors: int, media: list[int], outputs: int, noise: float) -> None:
        super().__init__()
        self.noise = noise
        self.media = nn.ModuleList(Layers(width, MEDIA_WIDTH) for width in media)
        self.first = Layers(sensors + MEDIA_WIDTH * len(media), WIDTH)
        self.second, self.last = Layers(WIDTH, WIDTH), Layers(WIDTH, outputs)

    def forward(self, sensors: Tensor, *media: Tensor) -> Tensor:
        if self.training:
            sensors = sensors + self.noise * torch.randn_like(sensors)
        heard = [
            layer(dropout(each, MEDIA_DROPOUT, self.training)) for layer, each in zip(self.media, media, strict=True)
        ]
        joined = torch.cat([sensors.expand(MEMBERS, -1, -1), *heard], dim=-1) if heard else sensors
        return self.last(silu(self.second(silu(self.first(joined)))))


class Networks(Neural):
    def fit(self, lesson: Lesson) -> None:
        self.teach(lesson, BATCHES_A_ROUND * self.params["rounds"], RATE, DECAY)

    def inputs(self, examples: Examples) -> list[np.ndarray]:
        waits = [each.wait * (each.index >= 0) for each in examples.media.values()]
        sensors = np.column_stack([self.standard("scaling", examples.sensor_table()), examples.present, *waits])
        return [sensors, *(np.nan_to_num(each.summary(name)) for name, each in examples.media.items())]

    def build(self, examples: Examples, inputs: list[np.ndarray], outputs: int) -> nn.Module:
        return Ensemble(inputs[0].shape[1], [each.shape[1] for each in inputs[1:]], outputs, self.noise)
