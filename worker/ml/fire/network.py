"""YOLOv5s-a, and the plain YOLOv5s that it is compared with."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from worker.ml.fire import backbones
from worker.ml.fire.blocks import AdaptiveAttention, Conv, CrossStage, PyramidPooling

FULL_CHANNELS = (64, 128, 256, 512)  # YOLOv5s's, at width 1
STRIDES = (4, 8, 16, 32)
USUAL_CELLS = 4  # a box's side, in cells of the level that finds it
IMAGENET_MEAN, IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


@dataclass(frozen=True)
class Design:
    backbone: str = "csp"  # or "mobile"
    width: float = 0.375
    small_head: bool = True
    attention: bool = True
    size: int = 320  # pixels along a picture's longer side

    @property
    def channels(self) -> tuple[int, ...]:
        return tuple(max(8, round(full * self.width / 8) * 8) for full in FULL_CHANNELS)


class Neck(nn.Module):
    """FPN carries meaning down to the fine maps, and PAN carries position back up."""

    def __init__(self, inputs: tuple[int, ...], channels: tuple[int, ...], attention: bool) -> None:
        super().__init__()
        pairs = list(pairwise(channels))
        self.pool = PyramidPooling(inputs[-1], channels[-1])
        self.attention = AdaptiveAttention(channels[-2]) if attention else nn.Identity()
        self.narrow = nn.ModuleList(Conv(coarse, fine) for fine, coarse in pairs)
        self.down = nn.ModuleList(CrossStage(inputs[level] + fine, fine) for level, (fine, _) in enumerate(pairs))
        self.shrink = nn.ModuleList(Conv(fine, fine, 3, 2) for fine, _ in pairs)
        self.up = nn.ModuleList(CrossStage(2 * fine, coarse) for fine, coarse in pairs)

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        features, narrowed = self.pool(maps[-1]), list[Tensor]()
        for level in reversed(range(len(self.down))):
            features = self.narrow[level](features)
            narrowed.insert(0, features if narrowed else self.attention(features))
            enlarged = functional.interpolate(narrowed[0], scale_factor=2.0)
            features = self.down[level](torch.cat([enlarged, maps[level]], 1))
        outputs = [features]
        for shrink, up, beside in zip(self.shrink, self.up, narrowed, strict=True):
            outputs.append(up(torch.cat([shrink(outputs[-1]), beside], 1)))
        return outputs


class Head(nn.Module):
    """One box for each cell of each map: the logit of its score, then its centre and size in pixels."""

    def __init__(self, channels: tuple[int, ...], strides: tuple[int, ...]) -> None:
        super().__init__()
        self.strides = strides
        self.levels = nn.ModuleList(self._level(*level) for level in zip(channels, strides, strict=True))

    @staticmethod
    def _level(channels: int, stride: int) -> nn.Conv2d:
        conv = nn.Conv2d(channels, 5, 1)
        nn.init.normal_(conv.weight, std=0.01)
        # It starts by expecting one flame in each 320-pixel square.
        conv.bias = nn.Parameter(torch.tensor([(stride / 320) ** 2, 1, 1, 1, 1]).log())
        return conv

    def forward(self, maps: list[Tensor]) -> Tensor:
        raw = torch.cat([level(map_).flatten(2) for level, map_ in zip(self.levels, maps, strict=True)], 2)
        raw, cells = raw.float(), self.cells([map_.shape[2:] for map_ in maps], raw.device)
        centres = cells[:2] + raw[:, 1:3] * cells[2:]
        sizes = raw[:, 3:].clamp(max=4).exp() * (USUAL_CELLS * cells[2:])
        return torch.cat([raw[:, :1], centres, sizes], 1).transpose(1, 2)

    def cells(self, shapes: list[tuple[int, ...]], device: torch.device) -> Tensor:
        """(3, cells): each one's centre and stride, in pixels."""
        levels = []
        for (rows, columns), stride in zip(shapes, self.strides, strict=True):
            y, x = torch.meshgrid(torch.arange(rows), torch.arange(columns), indexing="ij")
            levels.append(torch.stack([x + 0.5, y + 0.5, torch.ones_like(x).float()]).flatten(1) * stride)
        return torch.cat(levels, 1).to(device)


class Yolo(nn.Module):
    """From bytes shaped (pictures, height, width, 3), with sides that 32 divides, to (pictures, cells, 5)."""

    mean: Tensor
    spread: Tensor

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, self.finest = design, 0 if design.small_head else 1
        channels = design.channels
        self.backbone = backbones.mobile() if design.backbone == "mobile" else backbones.cross_stage(channels)
        self.neck = Neck(self.backbone.channels[self.finest :], channels[self.finest :], design.attention)
        self.head = Head(channels[self.finest :], STRIDES[self.finest :])
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN), persistent=False)
        self.register_buffer("spread", torch.tensor(IMAGENET_SPREAD), persistent=False)

    def standardise(self, pictures: Tensor) -> Tensor:
        return ((pictures.float() - self.mean) / self.spread).permute(0, 3, 1, 2)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.head(self.neck(self.backbone(self.standardise(pictures))[self.finest :]))
