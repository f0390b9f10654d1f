"""The paper's Transformer-LSSVM, and its two neural comparisons."""

import numpy as np
import torch
from torch import Tensor, nn

from worker.ml import trainer
from worker.ml.contract import Params
from worker.ml.curves.curve import Curve
from worker.ml.curves.machines import Lssvm
from worker.ml.curves.method import Arrays, Attempt
from worker.ml.curves.resample import spline, standardised
from worker.ml.layers.sequence import ConvolutionBlock
from worker.ml.layers.transformer import TransformerEncoder

LENGTH = 128
CHANNELS = 3
POOL = 4  # points to a token: attention costs the square of their number
DEEP_FEATURES = 7
BATCH = 32


class TransformerBody(nn.Module):
    def __init__(self, params: Params) -> None:
        super().__init__()
        self.convolution = ConvolutionBlock(CHANNELS, params["filters"], params["kernel"], POOL)
        self.encoder = TransformerEncoder(params["filters"], params["filters"], params["heads"], params["layers"])
        self.width = 2 * self.encoder.width

    def forward(self, sequence: Tensor) -> Tensor:
        encoded = self.encoder(self.convolution(sequence))
        return torch.cat([encoded.mean(1), encoded.amax(1)], dim=1)  # the maximum keeps a lone spike


class RecurrentBody(nn.Module):
    def __init__(self, params: Params) -> None:
        super().__init__()
        self.width = params["hidden"]
        self.rnn = nn.RNN(CHANNELS * POOL, self.width, batch_first=True)

    def forward(self, sequence: Tensor) -> Tensor:
        return self.rnn(sequence.reshape(len(sequence), -1, CHANNELS * POOL))[0].mean(1)


class Network(nn.Module):
    """A body, the compression to seven features, and the class scores that train them."""

    def __init__(self, body: TransformerBody | RecurrentBody, hidden: int, classes: int) -> None:
        super().__init__()
        self.features = nn.Sequential(body, nn.Linear(body.width, hidden), nn.GELU(), nn.Linear(hidden, DEEP_FEATURES))
        self.head = nn.Linear(DEEP_FEATURES, classes)

    def forward(self, sequence: Tensor) -> Tensor:
        features = self.features(sequence)
        return torch.cat([features, self.head(features)], dim=1)


def _loss(network: Network, sequences: Tensor, labels: Tensor) -> Tensor:
    """Each batch is shifted in time, or a few hundred curves are learnt by heart."""
    count, where = len(sequences), sequences.device
    shifts = torch.randint(-LENGTH // 10, LENGTH // 10 + 1, (count, 1), device=where)
    steps = (torch.arange(LENGTH, device=where) + shifts).clamp(0, LENGTH - 1)
    shifted = sequences[torch.arange(count, device=where)[:, None], steps]
    return nn.functional.cross_entropy(network(shifted)[:, DEEP_FEATURES:], labels, label_smoothing=0.1)


class Transformer:
    prior: tuple[float, ...] = (1.0,)
    preprocessing: tuple[str, ...] = (f"Each curve is resampled to {LENGTH} points by a spline, keeping its peak.",)
    body: type[TransformerBody | RecurrentBody] = TransformerBody

    def prepare(self, curves: list[Curve]) -> Arrays:
        return {"size": np.array([np.median([np.abs(curve.values).mean() for curve in curves]) or 1.0])}

    def encode(self, arrays: Arrays, curves: list[Curve]) -> Arrays:
        """The spline as its level, its shape and the steps of its shape."""
        even = np.array([spline(curve, LENGTH) for curve in curves])
        shapes = np.array([standardised(row) for row in even])
        steps = np.arcsinh(4 * np.diff(shapes, prepend=shapes[:, :1]))
        channels = [np.arcsinh(even / arrays["size"][0]), np.arcsinh(shapes), steps]
        return {"sequences": np.stack(channels, axis=-1).astype(np.float32)}

    def fit(self, inputs: Arrays, targets: np.ndarray, attempt: Attempt) -> Arrays:
        params = attempt.params
        torch.manual_seed(attempt.seed)
        network = Network(self.body(params), params["hidden"], targets.shape[1])
        schedule = trainer.Schedule(max(round(params["epochs"] * attempt.effort), 1), BATCH, params["learning_rate"])
        trainer.train(network, _loss, (inputs["sequences"], targets.argmax(1)), (), schedule, attempt.monitor)
        return trainer.weights_of(network, "network.")

    def judge(self, arrays: Arrays, params: Params, inputs: Arrays) -> tuple[np.ndarray, np.ndarray]:
        network = Network(self.body(params), params["hidden"], len(arrays["network.head.bias"]))
        trainer.load_weights(network, arrays, "network.")
        outputs = trainer.predict(network, inputs["sequences"])
        return outputs[:, DEEP_FEATURES:, None], outputs[:, :DEEP_FEATURES]


class Rnn(Transformer):
    body = RecurrentBody


class TransformerLssvm(Transformer):
    """An RBF LSSVM on the seven statistics joined to the Transformer's seven features."""

    prior = Lssvm.prior
    preprocessing = Transformer.preprocessing + Lssvm.preprocessing

    def encode(self, arrays: Arrays, curves: list[Curve]) -> Arrays:
        return super().encode(arrays, curves) | Lssvm().encode(arrays, curves)

    def fit(self, inputs: Arrays, targets: np.ndarray, attempt: Attempt) -> Arrays:
        arrays = super().fit(inputs, targets, attempt)
        return arrays | Lssvm().fit(self._fourteen(arrays, attempt.params, inputs), targets, attempt)

    def judge(self, arrays: Arrays, params: Params, inputs: Arrays) -> tuple[np.ndarray, np.ndarray]:
        return Lssvm().judge(arrays, params, self._fourteen(arrays, params, inputs))

    def _fourteen(self, arrays: Arrays, params: Params, inputs: Arrays) -> Arrays:
        return {"statistics": np.hstack([inputs["statistics"], super().judge(arrays, params, inputs)[1]])}
