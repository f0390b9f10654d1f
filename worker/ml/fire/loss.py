"""Which cells answer for each flame, and the CIoU and score losses."""

import math

import torch
from torch import Tensor
from torch.nn import functional

CELLS_FOR_A_FLAME = 10
BOX_WEIGHT = 2.5
SIDES_IN_CELLS = (1.4, 11.0)  # a level may answer for flames of these sizes
REACH_IN_CELLS = 2.5


def overlap(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union, pair by pair, of boxes given as centre and size."""
    low = torch.maximum(first[:, :2] - first[:, 2:] / 2, second[:, :2] - second[:, 2:] / 2)
    high = torch.minimum(first[:, :2] + first[:, 2:] / 2, second[:, :2] + second[:, 2:] / 2)
    width, height = (high - low).clamp(min=0).unbind(1)
    shared = width * height
    return shared / (first[:, 2] * first[:, 3] + second[:, 2] * second[:, 3] - shared + 1e-7)


def complete_overlap(found: Tensor, true: Tensor) -> Tensor:
    """CIoU (Zheng and others, 2020): overlap, less penalties for distance and for a different shape."""
    plain = overlap(found, true)
    low = torch.minimum(found[:, :2] - found[:, 2:] / 2, true[:, :2] - true[:, 2:] / 2)
    high = torch.maximum(found[:, :2] + found[:, 2:] / 2, true[:, :2] + true[:, 2:] / 2)
    distance = (found[:, :2] - true[:, :2]).square().sum(1) / ((high - low).square().sum(1) + 1e-7)
    shape = 4 / math.pi**2 * (torch.atan2(true[:, 2], true[:, 3]) - torch.atan2(found[:, 2], found[:, 3])).square()
    return plain - distance - shape * (shape / (1 - plain + shape + 1e-7)).detach()


def detection_loss(outputs: Tensor, cells: Tensor, owners: Tensor, boxes: Tensor) -> Tensor:
    """`boxes` are all the flames of a batch, in pixels, and `owners` says which picture each is in."""
    targets = torch.zeros_like(outputs[..., 0])
    box_loss = outputs.new_zeros(())
    if len(boxes):
        flames, chosen, quality = _assign(outputs.detach(), cells, owners, boxes)
        targets[owners[flames], chosen] = quality
        box_loss = ((1 - complete_overlap(outputs[owners[flames], chosen, 1:], boxes[flames])) * quality).sum()
    score_loss = functional.binary_cross_entropy_with_logits(outputs[..., 0], targets, reduction="sum")
    # The floor keeps a batch with few flames from taking an outsized step.
    return (score_loss + BOX_WEIGHT * box_loss) / targets.sum().clamp(min=len(outputs))


def _assign(outputs: Tensor, cells: Tensor, owners: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Task-aligned assignment (Feng and others, 2021): flames, their cells, and the score that each should give."""
    flames, near = _candidates(cells, boxes).nonzero(as_tuple=True)
    found = outputs[owners[flames], near]
    overlaps, alignment = torch.zeros(2, len(boxes), len(cells), device=cells.device)
    overlaps[flames, near] = fit = overlap(found[:, 1:], boxes[flames]).clamp(min=0.01)
    alignment[flames, near] = found[:, 0].sigmoid().clamp(min=1e-6).sqrt() * fit**4
    best, chosen = alignment.topk(min(CELLS_FOR_A_FLAME, len(cells)))
    fits = overlaps.gather(1, chosen)
    quality = best / best[:, :1].clamp(min=1e-20) * fits.amax(1, keepdim=True)

    # A cell that two flames want goes to the one that it fits better.
    places = owners[:, None] * len(cells) + chosen
    best_fit = fits.new_zeros(len(outputs) * len(cells)).scatter_reduce(0, places.flatten(), fits.flatten(), "amax")
    kept = (best > 0) & (fits == best_fit[places])
    return kept.nonzero()[:, 0], chosen[kept], quality[kept]


def _candidates(cells: Tensor, boxes: Tensor) -> Tensor:
    """(flames, cells): near the flame's centre, on a level that suits its size."""
    strides = cells[:, 2]
    sides = boxes[:, 2:].prod(1, keepdim=True).sqrt()
    smallest, largest = SIDES_IN_CELLS
    allowed = sides.clamp(smallest * strides.min(), largest * strides.max()) / strides
    near = (allowed >= smallest - 1e-3) & (allowed <= largest + 1e-3)
    for axis in (0, 1):
        reach = (boxes[:, 2 + axis, None] / 2).clamp(0.75 * strides, REACH_IN_CELLS * strides)
        near &= (cells[:, axis] - boxes[:, axis, None]).abs() <= reach
    return near
