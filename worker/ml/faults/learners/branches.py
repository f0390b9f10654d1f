"""The fusion network's branches for sound and pictures."""

import math

import torch
from torch import Tensor, nn

from worker.ml.faults.media import BANDS, RAW_SHAPES

DESCRIPTOR_DROPOUT = 0.4


class Branch(nn.Module):
    """From each example's index of a recording to its features, which are 0 where there is none."""

    modality: str
    encoded: Tensor  # every recording, given by the learner

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.width, self.described = width, size - math.prod(RAW_SHAPES[self.modality])
        # A mine has too few recordings for a branch to discover all that the descriptors state.
        self.descriptors = nn.Sequential(nn.Dropout(DESCRIPTOR_DROPOUT), nn.Linear(self.described, width))

    def read(self, raw: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, index: Tensor) -> Tensor:
        features = torch.zeros(len(index), self.width, device=index.device)
        if (present := index >= 0).any():
            used, place = index[present].unique(return_inverse=True)
            encoded = self.encoded[used.cpu()].to(index.device)
            raw = encoded[:, self.described :].unflatten(1, RAW_SHAPES[self.modality])
            features[present] = (self.read(raw) + self.descriptors(encoded[:, : self.described]))[place]
        return features


class SoundBranch(Branch):
    modality = "sound"

    def __init__(self, size: int, width: int, filters: int) -> None:
        super().__init__(size, width)
        self.recurrent = nn.LSTM(BANDS, width, batch_first=True)

    def read(self, raw: Tensor) -> Tensor:
        return self.recurrent(raw)[0].mean(1)


class PictureBranch(Branch):
    modality = "pictures"

    def __init__(self, size: int, width: int, filters: int) -> None:
        super().__init__(size, width)
        self.convolutions = nn.Sequential(_halving(3, filters), _halving(filters, filters), _halving(filters, filters))
        self.merge = nn.Linear(2 * filters, width)

    def read(self, raw: Tensor) -> Tensor:
        if self.training:
            raw = raw.flip([axis for axis in (2, 3) if torch.rand(()) < 0.5])
        maps = self.convolutions(raw.contiguous(memory_format=torch.channels_last))
        return self.merge(torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], dim=1))  # a crack is small: keep the peak


def _halving(inputs: int, filters: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, filters, 3, stride=2, bias=False), nn.BatchNorm2d(filters), nn.ReLU())
