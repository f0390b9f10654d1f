"""Readying a network for INT8. The mobile backbone's channels differ too much in range to be rounded as they are."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from worker.ml.fire.backbones import InvertedBottleneck
from worker.ml.fire.blocks import Conv
from worker.ml.fire.network import Yolo

WEIGHT_STEPS = 64  # each side of zero, as ONNX Runtime's reduced range has them
PATCHES_A_PICTURE = 300


@torch.no_grad()
def ready_for_int8(network: Yolo, batches: Sequence[Tensor]) -> None:
    """Even out a fused network's channels, and round its weights so that their errors cancel on these pictures."""
    units = [unit for unit in network.modules() if isinstance(unit, Conv)]
    chains = list(_chains(network))
    peaks = _observe(network, batches, [after for _, after in chains], lambda _, seen: seen.abs().amax((0, 2, 3)))
    for before, after in chains:
        _even_out(before.conv, after.conv, torch.stack(peaks[after]).amax(0))
    patches = _observe(network, batches, units, _patches)
    for unit in units:
        _round(unit.conv, torch.cat(patches.pop(unit), 2))


def _chains(network: Yolo) -> Iterator[tuple[Conv, Conv]]:
    """Pairs in which the second alone reads the first, so that a channel's scale can move between them."""
    yield network.backbone.stem, next(unit for unit in network.backbone.blocks.modules() if isinstance(unit, Conv))
    for block in network.modules():
        if isinstance(block, InvertedBottleneck | nn.Sequential):
            yield from pairwise(unit for unit in block.children() if isinstance(unit, Conv))


def _observe(
    network: Yolo, batches: Sequence[Tensor], units: list[Conv], keep: Callable[[nn.Conv2d, Tensor], Tensor]
) -> dict[nn.Module, list[Tensor]]:
    kept = defaultdict(list)
    hooks = [unit.register_forward_pre_hook(lambda u, seen: kept[u].append(keep(u.conv, *seen))) for unit in units]
    for batch in batches:
        network(batch)
    for hook in hooks:
        hook.remove()
    return kept


def _even_out(before: nn.Conv2d, after: nn.Conv2d, peaks: Tensor) -> None:
    """Nagel and others, 2019. A depthwise layer has a scale for each channel, so it can take the whole difference."""
    scales = peaks.clamp(min=peaks.median().clamp(min=1e-6) / 10)
    if after.groups == 1:
        scales = (scales / after.weight.square().mean((0, 2, 3)).sqrt().clamp(min=1e-6)).sqrt()
    assert before.bias is not None
    before.weight /= scales[:, None, None, None]
    before.bias /= scales
    after.weight *= scales[:, None, None] if after.groups == 1 else scales[:, None, None, None]


def _patches(conv: nn.Conv2d, seen: Tensor) -> Tensor:
    """(groups, inputs of one filter, samples)"""
    patches = functional.unfold(seen, conv.kernel_size, padding=conv.kernel_size[0] // 2, stride=conv.stride)[0]
    step = -(-patches.shape[1] // PATCHES_A_PICTURE) | 1  # odd, or it would keep to a few columns of the map
    return patches[:, ::step].unflatten(0, (conv.groups, -1)).contiguous()


def _round(conv: nn.Conv2d, patches: Tensor) -> None:
    """GPTQ (Frantar and others, 2023): each weight's error is made up by those not yet rounded, and by the bias."""
    original = conv.weight.flatten(1).unflatten(0, (conv.groups, -1)).double()
    weights, steps = original.clone(), original.abs().amax(2).clamp(min=1e-12) / WEIGHT_STEPS
    is_largest = original.abs() == original.abs().amax(2, keepdim=True)  # it sets the step, so it must stay
    means = patches.mean(2, keepdim=True)
    covariance = ((patches - means) @ (patches - means).mT).double()
    damping = 0.02 * covariance.diagonal(0, 1, 2).mean(1)[:, None, None] + 1e-9
    spread = torch.linalg.cholesky(torch.linalg.inv(covariance + damping * torch.eye(patches.shape[1])), upper=True)
    for column in range(weights.shape[2]):
        rounded = (weights[..., column] / steps).round().clamp(-WEIGHT_STEPS, WEIGHT_STEPS) * steps
        error = weights[..., column] - torch.where(is_largest[..., column], original[..., column], rounded)
        row = spread[:, None, column, column:]
        weights[..., column:] -= error[..., None] * row / row[..., :1]
    assert conv.bias is not None
    conv.bias += ((original - weights) @ means.double()).flatten().float()
    conv.weight.copy_(weights.reshape(conv.weight.shape))
