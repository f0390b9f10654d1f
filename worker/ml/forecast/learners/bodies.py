"""The papers' networks and their ablations. Each turns a sequence into `width` features."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from worker.ml.contract import Params
from worker.ml.forecast.grid import LEADS
from worker.ml.layers.autoformer import Autoformer
from worker.ml.layers.informer import Informer
from worker.ml.layers.sequence import AttentionPool, ConvolutionBlock, Ends, Recurrent
from worker.ml.layers.transformer import TransformerEncoder


class Chain(nn.Module):
    """Blocks in series, each built for the width of the one before."""

    def __init__(self, inputs: int, builders: list[Callable]) -> None:
        super().__init__()
        self.width, self.blocks = inputs, nn.Sequential()
        for build in builders:
            self.blocks.append(block := build(self.width))
            self.width = block.width

    def forward(self, sequence: Tensor) -> Tensor:
        return self.blocks(sequence)


class Decoded(nn.Module):
    """A decoder's output for every lead, as one vector."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.width = inputs * len(LEADS)

    def forward(self, decoded: Tensor) -> Tensor:
        return decoded.flatten(1)


class InformerBiLstm(nn.Module):
    """The two run in parallel, and the fully connected head fuses them."""

    def __init__(self, inputs: int, params: Params) -> None:
        super().__init__()
        self.informer, self.bilstm = informer(inputs, params), recurrent(inputs, params)
        self.width = self.informer.width + self.bilstm.width

    def forward(self, sequence: Tensor) -> Tensor:
        return torch.cat([self.informer(sequence), self.bilstm(sequence)], dim=-1)


def recurrent(inputs: int, params: Params, both_ways: bool = True) -> Chain:
    return Chain(inputs, [_lstm(params, both_ways), Ends])


def scba(inputs: int, params: Params) -> Chain:
    return Chain(inputs, [_cnn(params), _lstm(params), _attention(params)])


def informer(inputs: int, params: Params) -> Chain:
    shape = {name: params[name] for name in ("width", "heads", "encoders")}
    return Chain(inputs, [partial(Informer, ahead=len(LEADS), **shape), Decoded])


def autoformer(inputs: int, params: Params) -> Chain:
    shape = {name: params[name] for name in ("width", "heads", "encoders", "span")}
    return Chain(inputs, [partial(Autoformer, ahead=len(LEADS), **shape), Decoded])


def transformer_lstm(inputs: int, params: Params) -> Chain:
    encoder = partial(TransformerEncoder, width=params["width"], heads=params["heads"], layers=params["encoders"])
    return Chain(inputs, [encoder, _lstm(params, both_ways=False), Ends])


def _cnn(params: Params) -> Callable:
    return partial(ConvolutionBlock, filters=params["filters"], kernel=params["kernel"], dropout=params["dropout"])


def _lstm(params: Params, both_ways: bool = True) -> Callable:
    return partial(Recurrent, units=params["units"], both_ways=both_ways)


def _attention(params: Params) -> Callable:
    return partial(AttentionPool, units=params["attention"])


BODIES: dict[str, Callable] = {
    "scba": scba,
    "scba-univariate": scba,
    "scba-no-cnn": lambda inputs, params: Chain(inputs, [_lstm(params), _attention(params)]),
    "scba-no-bilstm": lambda inputs, params: Chain(inputs, [_cnn(params), _attention(params)]),
    "scba-no-attention": lambda inputs, params: Chain(inputs, [_cnn(params), _lstm(params), Ends]),
    "lstm": partial(recurrent, both_ways=False),
    "bilstm": recurrent,
    "attention-lstm": lambda inputs, params: Chain(inputs, [_lstm(params, both_ways=False), _attention(params)]),
    "transformer-lstm": transformer_lstm,
    "informer": informer,
    "informer-bilstm": InformerBiLstm,
    "autoformer": autoformer,
}
