"""The parts that YOLOv5s-a is built from."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights


class Conv(nn.Module):
    """Convolution, normalisation and ReLU, which fuse into one INT8 operation as YOLOv5's SiLU does not."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        self.bn = nn.BatchNorm2d(outputs, momentum=0.05)
        self.relu = nn.ReLU(inplace=True) if relu else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        conv, bn = self.conv, self.bn
        if conv.weight.requires_grad:
            return self.relu(bn(conv(features)))
        # A layer that no longer learns saves a pass over its map by taking the normalisation into its weights.
        assert bn.running_mean is not None and bn.running_var is not None
        weight, bias = fuse_conv_bn_weights(
            conv.weight, None, bn.running_mean, bn.running_var, bn.eps, bn.weight, bn.bias
        )
        return self.relu(functional.conv2d(features, weight, bias, conv.stride, conv.padding, groups=conv.groups))


class Bottleneck(nn.Module):
    def __init__(self, channels: int, shortcut: bool) -> None:
        super().__init__()
        self.layers = nn.Sequential(Conv(channels, channels), Conv(channels, channels, 3))
        self.shortcut = shortcut

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features) if self.shortcut else self.layers(features)


class CrossStage(nn.Module):
    """The CSP block: half of the channels go through the bottlenecks, and half go round them."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, shortcut: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.through = nn.Sequential(Conv(inputs, half), *(Bottleneck(half, shortcut) for _ in range(depth)))
        self.round = Conv(inputs, half)
        self.join = Conv(2 * half, outputs)

    def forward(self, features: Tensor) -> Tensor:
        return self.join(torch.cat([self.through(features), self.round(features)], 1))


class PyramidPooling(nn.Module):
    """Maxima over 5, 9 and 13 cells."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow = Conv(inputs, outputs // 2)
        self.join = Conv(4 * (outputs // 2), outputs)

    def forward(self, features: Tensor) -> Tensor:
        pooled = [self.narrow(features)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        return self.join(torch.cat(pooled, 1))


class AdaptiveAttention(nn.Module):
    """Section 4.2: context pooled to 1/2, 1/4 and 1/8 of the map, weighted place by place and added back."""

    SCALES = 3

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.contexts = nn.ModuleList(nn.Conv2d(channels, channels, 1) for _ in range(self.SCALES))
        self.weigh = nn.Sequential(
            nn.Conv2d(self.SCALES * channels, channels // 2, 1),
            nn.ReLU(inplace=True),  # equation 2
            nn.Conv2d(channels // 2, self.SCALES, 3, padding=1),
            nn.Sigmoid(),
        )

    def forward(self, features: Tensor) -> Tensor:
        pooled, contexts = features, []
        for context in self.contexts:
            pooled = functional.avg_pool2d(pooled, 2, ceil_mode=True)
            contexts.append(functional.interpolate(context(pooled), features.shape[2:], mode="bilinear"))
        weights = self.weigh(torch.cat(contexts, 1))  # equation 1
        for scale, spread in enumerate(contexts):
            features = features + weights[:, scale : scale + 1] * spread  # equation 3
        return features
