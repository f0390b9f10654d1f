"""Autoformer (Wu and others, 2021): series decomposition, and auto-correlation in place of attention."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, pad

from worker.ml.layers.transformer import MultiHead, feed_forward, round_up


def decompose(sequence: Tensor, span: int) -> tuple[Tensor, Tensor]:
    """The seasonal part, and the trend: a moving average over `span` steps."""
    padded = pad(sequence.mT, ((span - 1) // 2, span // 2), mode="replicate")
    trend = avg_pool1d(padded, span, stride=1).mT
    return sequence - trend, trend


def auto_correlation(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Sum the values shifted by the ln L delays at which queries and keys correlate best."""
    length = queries.shape[-2]
    keys, values = (pad(part[..., -length:, :], (0, 0, 0, max(0, length - part.shape[-2]))) for part in (keys, values))
    spectrum = torch.fft.rfft(queries, dim=-2) * torch.fft.rfft(keys, dim=-2).conj()
    # Delays are chosen for each window alone. The original shares them over a batch, which lets one see another.
    correlation = torch.fft.irfft(spectrum.mean(dim=(1, 3)), n=length)
    strength, delays = correlation.topk(max(1, int(math.log(length))))
    weights = torch.zeros_like(correlation).scatter(-1, delays, strength.softmax(dim=-1))
    steps = torch.arange(length, device=queries.device)
    return weights[:, (steps - steps[:, None]) % length][:, None] @ values


class DecompositionLayer(nn.Module):
    """Each block's output is split, and only its seasonal part goes on."""

    def __init__(self, width: int, heads: int, span: int, dropout: float, decoding: bool) -> None:
        super().__init__()
        self.span = span
        self.own = MultiHead(width, heads, auto_correlation)
        self.cross = MultiHead(width, heads, auto_correlation) if decoding else None
        self.feed_forward = feed_forward(width, dropout)

    def forward(self, sequence: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor]:
        sequence, trend = decompose(sequence + self.own(sequence, sequence), self.span)
        if self.cross is not None:
            sequence, more = decompose(sequence + self.cross(sequence, memory), self.span)
            trend = trend + more
        sequence, more = decompose(sequence + self.feed_forward(sequence), self.span)
        return sequence, trend + more


class Autoformer(nn.Module):
    """The output is (batch, ahead, self.width): the seasonal part plus the accumulated trend."""

    def __init__(
        self, inputs: int, ahead: int, width: int, heads: int, encoders: int, span: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.width = width = round_up(width, heads)
        self.ahead, self.span = ahead, span
        self.embed = nn.Linear(inputs, width)
        self.encoder = nn.ModuleList(DecompositionLayer(width, heads, span, dropout, False) for _ in range(encoders))
        self.decoder = DecompositionLayer(width, heads, span, dropout, True)

    def forward(self, sequence: Tensor) -> Tensor:
        memory = embedded = self.embed(sequence)
        for layer in self.encoder:
            memory, _ = layer(memory)
        seasonal, trend = (part[:, -self.ahead :] for part in decompose(embedded, self.span))
        level = trend.mean(dim=1, keepdim=True)
        seasonal, trend = self.decoder(pad(seasonal, (0, 0, 0, self.ahead)), memory)
        return (seasonal + trend + level)[:, -self.ahead :]
