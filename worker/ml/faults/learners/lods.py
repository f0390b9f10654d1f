"""LODS: a deep fusion network (DFNN) beside spatiotemporal attention (STAN), and an LSTM over both."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from minesafety.refusal import Refusal
from worker.ml.contract import Params
from worker.ml.faults.examples import Examples
from worker.ml.faults.learners.base import Lesson
from worker.ml.faults.learners.branches import Branch, PictureBranch, SoundBranch
from worker.ml.faults.learners.neural import Neural
from worker.ml.layers.sequence import Ends, Recurrent
from worker.ml.layers.transformer import EncoderLayer, round_up, with_positions

ATTENTION_LAYERS = 3
MOST_TOKENS = 12  # attention costs the square of this, so more sensors are mixed down to it
DECAY = 0.1
SENSOR_NOISE = 1.0  # on single sensors where there are axes of wear: their own offsets would name the machine


class Dfnn(nn.Module):
    """A GRU for the sensors (equations 1 to 4) and a branch for each other modality, fused at every step."""

    def __init__(self, inputs: int, media: dict[str, int], width: int, params: Params) -> None:
        super().__init__()
        self.sensors = nn.GRU(inputs, width, batch_first=True)
        kinds = {"sound": SoundBranch, "pictures": PictureBranch}
        self.branches = nn.ModuleDict(
            {name: kinds[name](size, width, params["filters"]) for name, size in media.items()}
        )
        self.fuse = nn.Sequential(
            nn.Linear(width * (1 + len(media)), width),
            nn.SiLU(),
            nn.Dropout(params["dropout"]),
            nn.Linear(width, width),
        )

    def forward(self, steps: Tensor, indices: tuple[Tensor, ...]) -> Tensor:
        sensed = self.sensors(steps)[0]
        media = [branch(index) for branch, index in zip(self.branches.values(), indices, strict=True)]
        return sensed + self.fuse(torch.cat([sensed, *(each[:, None].expand_as(sensed) for each in media)], dim=-1))


class Stan(nn.Module):
    """Three layers, each of attention among the sensors and then among the steps (equations 6 to 9)."""

    def __init__(self, length: int, series: int, inputs: int, width: int, heads: int) -> None:
        super().__init__()
        tokens = min(series, MOST_TOKENS)
        self.mix = nn.Linear(series, tokens, bias=False) if series > tokens else nn.Identity()
        self.sensor, self.step = nn.Linear(length, width), nn.Linear(inputs, width)
        self.identity = nn.Parameter(0.3 * torch.randn(tokens, width))
        self.over_sensors = nn.ModuleList(Attention(width, heads) for _ in range(ATTENTION_LAYERS))
        self.over_time = nn.ModuleList(Attention(width, heads) for _ in range(ATTENTION_LAYERS))

    def forward(self, series: Tensor, steps: Tensor) -> Tensor:
        sensors = self.sensor(self.mix(series).transpose(1, 2)) + self.identity
        moments = with_positions(self.step(steps))
        for over_sensors, over_time in zip(self.over_sensors, self.over_time, strict=True):
            sensors = over_sensors(sensors)
            moments = over_time(moments + sensors.mean(1, keepdim=True))
        return moments


class Attention(EncoderLayer):
    """Multi-head attention with a residual connection. The paper's layers have no feed-forward part."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        del self.feed_forward

    def forward(self, sequence: Tensor) -> Tensor:
        return self.attend(sequence)


class Network(nn.Module):
    def __init__(
        self, parts: list[str], shapes: list[tuple], media: dict[str, int], outputs: int, params: Params
    ) -> None:
        super().__init__()
        (length, sensors), (_, axes), (context,) = shapes
        inputs, width = sensors + axes + context, round_up(params["width"], params.get("heads", 1))
        self.noise, self.dropout = params["noise"], params["dropout"]
        self.sensor_noise = SENSOR_NOISE if axes else self.noise
        self.dfnn = Dfnn(inputs, media, width, params) if "dfnn" in parts else None
        self.stan = Stan(length, max(1, sensors + axes), inputs, width, params["heads"]) if "stan" in parts else None
        fused = width * (("dfnn" in parts) + ("stan" in parts))
        self.lstm = Recurrent(fused, params["hidden"], both_ways=False) if "lstm" in parts else None
        self.ends = Ends(fused)
        self.head = nn.Sequential(
            nn.Linear(self.lstm.width if self.lstm else self.ends.width, width), nn.SiLU(), nn.Linear(width, outputs)
        )

    def forward(self, sensors: Tensor, axes: Tensor, context: Tensor, *indices: Tensor) -> Tensor:
        if self.training:
            sensors = sensors + self.sensor_noise * torch.randn_like(sensors)
            axes, context = (each + self.noise * torch.randn_like(each) for each in (axes, context))
        series = torch.cat([sensors, axes], dim=-1)
        steps = torch.cat([series, context[:, None].expand(-1, series.shape[1], -1)], dim=-1)
        features = [self.dfnn(steps, indices)] if self.dfnn else []
        features += [self.stan(series if series.shape[2] else steps[..., :1], steps)] if self.stan else []
        fused = dropout(torch.cat(features, dim=-1), self.dropout, self.training)
        return self.head(self.lstm(fused)[:, -1] if self.lstm else self.ends(fused))[None]


class Lods(Neural):
    @property
    def parts(self) -> list[str]:
        return ["dfnn", "stan", "lstm"] if self.name == "lods" else self.name.split("-")

    def fit(self, lesson: Lesson) -> None:
        if "dfnn" not in self.parts and not lesson.examples.present[:, 0].any():
            raise Refusal(f"{self.name} reads sensors alone, and this data has none. Choose another model.")
        self.teach(lesson, self.params["batches"], self.params["learning_rate"], DECAY)

    def inputs(self, examples: Examples) -> list[np.ndarray]:
        past = examples.windows[:, : max(1, examples.blocks)]
        axes = np.zeros((past.shape[2], 0), np.float32) if examples.axes is None else examples.axes
        # A span from before the machine was new has no drift.
        worn = self.standard("axes", np.nan_to_num(past @ axes))
        level = self.standard("level", np.column_stack([examples.age, examples.windows[:, -1] @ axes]))
        media = examples.media.values() if "dfnn" in self.parts else []
        context = np.column_stack([level, examples.present, *(each.wait * (each.index >= 0) for each in media)])
        return [self.standard("sensors", np.nan_to_num(past)), worn, context, *(each.index for each in media)]

    def build(self, examples: Examples, inputs: list[np.ndarray], outputs: int) -> nn.Module:
        media = {name: each.encoded.shape[1] for name, each in examples.media.items()}
        return Network(
            self.parts, [each.shape[1:] for each in inputs[:3]], media, outputs, self.params | {"noise": self.noise}
        )

    def show(self, network: nn.Module, examples: Examples) -> None:
        for branch in network.modules():
            if isinstance(branch, Branch):
                branch.encoded = torch.as_tensor(examples.media[branch.modality].encoded)
