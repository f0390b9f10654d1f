"""Informer (Zhou and others, 2021): ProbSparse attention, distilling and the generative decoder."""

import math
from functools import partial

import torch
from torch import Tensor, nn

from worker.ml.layers.sequence import ConvolutionBlock
from worker.ml.layers.transformer import DecoderLayer, EncoderLayer, round_up, with_positions

SAMPLING_FACTOR = 2  # c in u = c ln L; the usual 5 would select every query of a window this short


def prob_sparse(queries: Tensor, keys: Tensor, values: Tensor, causal: bool = False) -> Tensor:
    """Only the c ln L queries whose attention is least uniform attend; the rest take the mean of the values."""
    length, features = queries.shape[-2:]
    count = min(length, math.ceil(SAMPLING_FACTOR * math.log(length + 1)))
    steps = torch.arange(length, device=queries.device)
    with torch.no_grad():
        # Evenly spaced keys instead of random ones, so that the same readings always give the same forecast.
        sample = queries @ keys[..., torch.linspace(0, length - 1, count).long(), :].mT
        active = (sample.amax(dim=-1) - sample.mean(dim=-1)).topk(count).indices[..., None]
    rows = active.expand(-1, -1, -1, features)
    scores = queries.gather(-2, rows) @ keys.mT / math.sqrt(features)
    if causal:
        scores = scores.masked_fill(steps > active, -math.inf)
        lazy = values.cumsum(dim=-2) / (steps[:, None] + 1)
    else:
        lazy = values.mean(dim=-2, keepdim=True).expand_as(values)
    return lazy.scatter(-2, rows, scores.softmax(dim=-1) @ values)


class Informer(nn.Module):
    """Decodes `ahead` future steps in one pass; the output is (batch, ahead, self.width)."""

    def __init__(
        self, inputs: int, ahead: int, width: int, heads: int, encoders: int, decoders: int = 1, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.width = width = round_up(width, heads)
        self.ahead = ahead
        self.embed = nn.Linear(inputs, width)
        layers: list[nn.Module] = [EncoderLayer(width, heads, dropout, prob_sparse)]
        for _ in range(encoders - 1):
            distil = ConvolutionBlock(width, width, kernel=3, pool=2)
            layers += [distil, EncoderLayer(width, heads, dropout, prob_sparse)]
        self.encoder = nn.Sequential(*layers, nn.LayerNorm(width))
        self.decoder = nn.ModuleList(
            DecoderLayer(width, heads, dropout, partial(prob_sparse, causal=True)) for _ in range(decoders)
        )

    def forward(self, sequence: Tensor) -> Tensor:
        embedded = self.embed(sequence)
        memory = self.encoder(with_positions(embedded))
        start_token = embedded[:, -self.ahead :]
        decoded = with_positions(nn.functional.pad(start_token, (0, 0, 0, self.ahead)))
        for layer in self.decoder:
            decoded = layer(decoded, memory)
        return decoded[:, -self.ahead :]
