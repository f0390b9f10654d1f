"""Backbones: stages whose outputs lie 4, 8, 16 and 32 pixels apart."""

from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor, nn

from worker.ml.fire.blocks import Conv, CrossStage

CSP_DEPTHS = (1, 2, 3, 1)  # YOLOv5s's

# MobileNetV4-Conv-Small (Qin and others, 2024): first depthwise kernel, second, and expansion, for each block.
MOBILE_AT_16 = ((5, 5, 3), (0, 3, 2), (0, 3, 2), (0, 3, 2), (0, 3, 2), (3, 0, 4))
MOBILE_AT_32 = ((3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4))


class Backbone(nn.Module):
    def __init__(self, stem: Conv, stages: list[nn.Sequential], channels: tuple[int, ...]) -> None:
        super().__init__()
        self.stem, self.blocks, self.channels = stem, nn.ModuleList(stages), channels

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = [self.stem(pictures)]
        for stage in self.blocks:
            maps.append(stage(maps[-1]))
        return maps[1:]


def cross_stage(channels: tuple[int, ...]) -> Backbone:
    """The paper's CSPDarknet."""
    widths = (max(16, channels[0] // 2), *channels)
    stages = [
        nn.Sequential(Conv(before, after, 3, 2), CrossStage(after, after, depth, shortcut=True))
        for before, after, depth in zip(widths[:-1], channels, CSP_DEPTHS, strict=True)
    ]
    return Backbone(Conv(3, widths[0], 3, 2), stages, channels)


class InvertedBottleneck(nn.Module):
    """Its parts are named as in the published weights."""

    def __init__(
        self, inputs: int, outputs: int, first_kernel: int, second_kernel: int, expansion: int, stride: int
    ) -> None:
        super().__init__()
        wide = inputs * expansion
        self.dw_start = Conv(inputs, inputs, first_kernel, 1, inputs, relu=False) if first_kernel else nn.Identity()
        self.pw_exp = Conv(inputs, wide)
        self.dw_mid = Conv(wide, wide, second_kernel, stride, wide) if second_kernel else nn.Identity()
        self.pw_proj = Conv(wide, outputs, relu=False)
        self.shortcut = stride == 1

    def forward(self, features: Tensor) -> Tensor:
        change = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(features))))
        return features + change if self.shortcut else change


def mobile() -> Backbone:
    def stage(inputs: int, outputs: int, blocks: tuple[tuple[int, int, int], ...]) -> nn.Sequential:
        first = InvertedBottleneck(inputs, outputs, *blocks[0], stride=2)
        return nn.Sequential(first, *(InvertedBottleneck(outputs, outputs, *block, stride=1) for block in blocks[1:]))

    stages = [
        nn.Sequential(Conv(32, 32, 3, 2), Conv(32, 32)),
        nn.Sequential(Conv(32, 96, 3, 2), Conv(96, 64)),
        stage(64, 96, MOBILE_AT_16),
        stage(96, 128, MOBILE_AT_32),
    ]
    return Backbone(Conv(3, 32, 3, 2), stages, (32, 64, 96, 128))


def load_imagenet(backbone: Backbone, weights: Path) -> None:
    """Fill a mobile backbone from timm's `mobilenetv4_conv_small` weights."""
    published = {}
    for name, tensor in load_file(weights).items():
        name = name.replace("conv_stem.", "stem.conv.").replace(".bn1.", ".bn.").replace("bn1.", "stem.bn.")
        published[name] = tensor
    backbone.load_state_dict({name: published[name] for name in backbone.state_dict()})
