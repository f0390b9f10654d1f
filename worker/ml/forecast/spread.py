"""How far the gas may stray from a forecast: quantiles of the change, and of the peak on the way."""

import numpy as np
import torch
from scipy.special import expit, logit
from torch import Tensor, nn

from worker.ml.forecast.examples import Examples
from worker.ml.forecast.grid import LEADS
from worker.ml.forecast.learners.base import Arrays
from worker.ml.forecast.learners.neural import Neural, perceptron
from worker.ml.forecast.windows import Windows

BAND_LEVELS = (0.05, 0.95)
PEAK_LEVELS = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.85, 0.93, 0.975, 0.993])
MEDIAN, NEAR_BAND_TOP = 3, 6  # their places among those
SETTINGS = {"epochs": 20, "learning_rate": 3e-3, "weight_decay": 0.5}
WIDTH = 128
OUTPUTS = 1 + len(BAND_LEVELS) + len(PEAK_LEVELS)  # for each lead; the first is the mean change
LEAST_GAP = 1e-4  # % CH4 between quantiles


class Spread(Neural):
    """One network serves every model: its quantiles are moved to sit around that model's own forecast."""

    def __init__(self, arrays: Arrays | None = None) -> None:
        super().__init__(SETTINGS, arrays)

    def build(self) -> nn.Module:
        network = perceptron(self.arrays["scaler0"].shape[-1], WIDTH, OUTPUTS * len(LEADS))
        return network.append(nn.Unflatten(1, (OUTPUTS, len(LEADS))))

    def wanted(self, examples: Examples) -> np.ndarray:
        columns = [examples.change] * (1 + len(BAND_LEVELS)) + [examples.rise] * len(PEAK_LEVELS)
        return np.stack(columns, axis=1) / self.arrays["size"]

    def losses(self, predicted: Tensor, wanted: Tensor) -> Tensor:
        levels = predicted.new_tensor([*BAND_LEVELS, *PEAK_LEVELS])[:, None]
        miss = wanted[:, 1:] - predicted[:, 1:]
        pinball = torch.maximum(levels * miss, (levels - 1) * miss) / (levels * (1 - levels)).sqrt()
        return pinball.mean(dim=(1, 2)) + 0.2 * super().losses(predicted[:, 0], wanted[:, 0])

    def around(self, windows: Windows, forecast: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In % CH4: the band's reach below and above `forecast`, and the peak's quantiles (n, leads, levels)."""
        outputs = windows.now[:, None, None] + self.predict(windows) * windows.scale[:, None, None]
        mean, low, high, peaks = outputs[:, 0], outputs[:, 1], outputs[:, 2], outputs[:, 3:]
        least = np.maximum(0.1 * (high - low), 10 * LEAST_GAP)
        # The peak may come at any time up to the lead, so it moves by the mean disagreement so far.
        shift = np.cumsum(forecast - mean, axis=1) / np.arange(1, len(LEADS) + 1)
        peaks = np.maximum.accumulate(np.sort(peaks.transpose(0, 2, 1) + shift[..., None]), axis=1)
        peaks += LEAST_GAP * np.arange(len(PEAK_LEVELS), dtype=np.float32)
        return np.maximum(mean - low, least), np.maximum(high - mean, least), peaks


def expected(quantiles: np.ndarray) -> np.ndarray:
    """The mean of the distribution with these PEAK_LEVELS quantiles."""
    return quantiles @ np.diff(np.r_[0, (PEAK_LEVELS[1:] + PEAK_LEVELS[:-1]) / 2, 1])


def chance_above(quantiles: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """Interpolates the log-odds between quantiles. Past the last they fall as a power law: gas has a heavy tail."""
    odds, top = logit(PEAK_LEVELS), quantiles[..., -1]
    upper = (quantiles < limit[..., None]).sum(axis=-1).clip(1, len(odds) - 1)
    left, right = (np.take_along_axis(quantiles, index[..., None], axis=-1)[..., 0] for index in (upper - 1, upper))
    slope = (odds[upper] - odds[upper - 1]) / np.maximum(right - left, LEAST_GAP)
    within = odds[upper - 1] + slope * (np.minimum(limit, top) - left)
    beyond = np.maximum(limit - top, 0) / np.maximum(top - quantiles[..., MEDIAN], LEAST_GAP)
    return expit(-within - odds[-1] * np.log1p(beyond))
