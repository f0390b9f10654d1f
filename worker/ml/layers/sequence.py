"""Convolution, recurrence and pooling over time."""

import torch
from torch import Tensor, nn


class ConvolutionBlock(nn.Module):
    """Convolve, pool to 1/`pool` of the length, and drop out."""

    def __init__(self, inputs: int, filters: int, kernel: int, pool: int = 2, dropout: float = 0.0) -> None:
        super().__init__()
        self.width = filters
        self.block = nn.Sequential(
            nn.ReplicationPad1d((kernel - 1, 0)),  # on the left, so that no filter sees past the newest step
            nn.Conv1d(inputs, filters, kernel),
            nn.ELU(),
            nn.MaxPool1d(pool, ceil_mode=True),
            nn.Dropout(dropout),
        )

    def forward(self, sequence: Tensor) -> Tensor:
        return self.block(sequence.transpose(1, 2)).transpose(1, 2)


class Recurrent(nn.Module):
    """An LSTM, or a BiLSTM whose two directions are joined at each step."""

    def __init__(self, inputs: int, units: int, both_ways: bool) -> None:
        super().__init__()
        self.width = units * (2 if both_ways else 1)
        self.lstm = nn.LSTM(inputs, units, batch_first=True, bidirectional=both_ways)

    def forward(self, sequence: Tensor) -> Tensor:
        return self.lstm(sequence)[0]


class AttentionPool(nn.Module):
    """Additive attention: a weighted sum over time, with the newest step as the query, joined to that step."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.width = 2 * inputs
        self.key = nn.Linear(inputs, units)
        self.query = nn.Linear(inputs, units, bias=False)
        self.score = nn.Linear(units, 1, bias=False)

    def forward(self, sequence: Tensor) -> Tensor:
        newest = sequence[:, -1]
        weights = self.score(torch.tanh(self.key(sequence) + self.query(newest)[:, None])).softmax(dim=1)
        return torch.cat([(weights * sequence).sum(dim=1), newest], dim=-1)


class Ends(nn.Module):
    """The first and newest steps, where a BiLSTM's two directions finish."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.width = 2 * inputs

    def forward(self, sequence: Tensor) -> Tensor:
        return torch.cat([sequence[:, 0], sequence[:, -1]], dim=-1)
