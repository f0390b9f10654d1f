"""The Transformer's parts (Vaswani and others, 2017), with the attention rule left open for its descendants."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

# (queries, keys, values), each (batch, heads, time, features), to one output for each query.
AttentionRule = Callable[[Tensor, Tensor, Tensor], Tensor]


def round_up(width: int, heads: int) -> int:
    """The nearest width, not smaller, that the heads divide."""
    return math.ceil(width / heads) * heads


def with_positions(sequence: Tensor) -> Tensor:
    """Add the sinusoidal position code."""
    _, length, width = sequence.shape
    feature = torch.arange(width, device=sequence.device)
    angle = torch.arange(length, device=sequence.device)[:, None] / 10_000 ** ((feature - feature % 2) / width)
    return sequence + torch.where(feature % 2 == 0, angle.sin(), angle.cos())


def feed_forward(width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width), nn.Dropout(dropout))


class MultiHead(nn.Module):
    def __init__(self, width: int, heads: int, rule: AttentionRule = scaled_dot_product_attention) -> None:
        super().__init__()
        self.heads, self.rule = heads, rule
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)

    def forward(self, sequence: Tensor, context: Tensor) -> Tensor:
        parts = (self.query(sequence), *self.key_value(context).chunk(2, dim=-1))
        queries, keys, values = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        return self.merge(self.rule(queries, keys, values).transpose(1, 2).flatten(2))


class EncoderLayer(nn.Module):
    """Normalises before each block, which trains well in few steps."""

    def __init__(
        self, width: int, heads: int, dropout: float = 0.0, rule: AttentionRule = scaled_dot_product_attention
    ) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = MultiHead(width, heads, rule)
        self.dropout = nn.Dropout(dropout)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), feed_forward(width, dropout))

    def attend(self, sequence: Tensor) -> Tensor:
        normed = self.norm(sequence)
        return sequence + self.dropout(self.attention(normed, normed))

    def forward(self, sequence: Tensor) -> Tensor:
        sequence = self.attend(sequence)
        return sequence + self.feed_forward(sequence)


class DecoderLayer(EncoderLayer):
    """Self-attention by `rule`, then full attention to the encoder's output."""

    def __init__(self, width: int, heads: int, dropout: float, rule: AttentionRule) -> None:
        super().__init__(width, heads, dropout, rule)
        self.cross_norm = nn.LayerNorm(width)
        self.cross = MultiHead(width, heads)

    def forward(self, sequence: Tensor, memory: Tensor) -> Tensor:  # type: ignore[override]
        sequence = self.attend(sequence)
        sequence = sequence + self.dropout(self.cross(self.cross_norm(sequence), memory))
        return sequence + self.feed_forward(sequence)


class TransformerEncoder(nn.Module):
    """Projects `inputs` features to `self.width` (`width` rounded up to suit the heads) and encodes them."""

    def __init__(self, inputs: int, width: int, heads: int, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.width = round_up(width, heads)
        self.embed = nn.Linear(inputs, self.width)
        self.layers = nn.Sequential(
            *(EncoderLayer(self.width, heads, dropout) for _ in range(layers)), nn.LayerNorm(self.width)
        )

    def forward(self, sequence: Tensor) -> Tensor:
        return self.layers(with_positions(self.embed(sequence)))
