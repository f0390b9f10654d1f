"""Muon (Jordan and others, 2024) for convolutions that a normalisation follows.

torch's own takes matrices alone and works in bfloat16, which most processors only emulate.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    """Turns each weight by `lr` radians a step and keeps its length, which the normalisation makes immaterial."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state.update(velocity=torch.zeros_like(weight), length=weight.norm())
                ahead = weight.grad.lerp(state["velocity"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                turn = _orthogonal(ahead.flatten(1)).reshape(weight.shape)
                weight.sub_(turn * (group["lr"] * state["length"] / turn.norm().clamp(min=1e-12)))
                weight.mul_(state["length"] / weight.norm())


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    first, second, third = NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=second, alpha=third), matrix, beta=first)
    return matrix
