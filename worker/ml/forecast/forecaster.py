"""A trained model with all that it needs to forecast, and its stored form."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from minesafety.formats import check_format
from worker.ml.contract import Params
from worker.ml.forecast.learners import make_learner
from worker.ml.forecast.learners.base import Arrays, Learner, prefixed, under
from worker.ml.forecast.safeguards import least_peaks
from worker.ml.forecast.selection import NOBODY, Layout
from worker.ml.forecast.spread import MEDIAN, NEAR_BAND_TOP, Spread, chance_above, expected
from worker.ml.forecast.windows import Windows

FORMAT = 1
SUREST = 0.9999  # a chance of 1 means that the limit has been measured


@dataclass(frozen=True)
class Outlook:
    """Forecasts in % CH4, shaped (n, leads)."""

    now: np.ndarray  # (n,)
    reached: np.ndarray  # (n,) the highest reading of the newest step
    forecast: np.ndarray
    below: np.ndarray  # how far the band reaches
    above: np.ndarray
    peaks: np.ndarray  # (n, leads, levels) quantiles of the highest reading up to each lead

    def stretched(self, stretch: np.ndarray) -> "Outlook":
        """With the band, and the doubt about the peak, wider by these factors for each row and lead."""
        median = self.peaks[..., MEDIAN, None]
        peaks = median + stretch[..., None] * (self.peaks - median)
        return replace(self, below=stretch * self.below, above=stretch * self.above, peaks=peaks)

    def heeding(self, last_hour: np.ndarray, step: int) -> "Outlook":
        """Allowing for what the measured peaks show and the model cannot know. It lowers nothing."""
        least, reached = least_peaks(last_hour, step), np.fmax(self.now, last_hour[:, -1])
        above = np.maximum(self.above, least[..., NEAR_BAND_TOP] - self.forecast)
        return replace(self, reached=reached, above=above, peaks=np.maximum(self.peaks, least))

    @property
    def low(self) -> np.ndarray:
        return np.maximum(self.forecast - self.below, 0)

    @property
    def high(self) -> np.ndarray:
        return self.forecast + self.above

    @property
    def expected_peak(self) -> np.ndarray:
        return np.maximum(expected(self.peaks), np.maximum.accumulate(self.forecast, axis=1))

    def chance(self, limit: np.ndarray) -> np.ndarray:
        """Of reaching each row's limit at any time up to each lead; NaN where the limit is NaN."""
        chance = np.maximum.accumulate(chance_above(self.peaks, limit[:, None]), axis=1)
        return np.where((self.reached >= limit.astype(np.float32))[:, None], 1, np.minimum(chance, SUREST))


@dataclass
class Forecaster:
    model: str
    params: Params
    keys: list[str]  # the rows of the grid that it expects
    step: int
    phase: int  # ms past a multiple of the step at which cells end
    layout: Layout
    learner: Learner
    spread: Spread
    stretch: np.ndarray  # (leads,) what the band needed on validation

    @classmethod
    def load(cls, state: dict[str, Any], arrays: Arrays) -> "Forecaster":
        check_format(state["format"], FORMAT, "This forecast model")
        return cls(
            **{name: state[name] for name in ("model", "params", "keys", "step", "phase")},
            layout=Layout(**under(arrays, "layout")),
            learner=make_learner(state["model"], state["params"], under(arrays, "learner")),
            spread=Spread(under(arrays, "spread")),
            stretch=arrays["stretch"],
        )

    def save(self) -> tuple[dict[str, Any], Arrays]:
        state = {name: getattr(self, name) for name in ("model", "params", "keys", "step", "phase")}
        arrays = prefixed(asdict(self.layout), "layout") | prefixed(self.learner.arrays, "learner")
        arrays |= prefixed(self.spread.arrays, "spread") | {"stretch": self.stretch}
        return state | {"format": FORMAT}, {name: np.array(array, order="C") for name, array in arrays.items()}

    @property
    def target_keys(self) -> list[str]:
        return [self.keys[row] for row in self.layout.targets]

    @property
    def used_keys(self) -> list[str]:
        return [self.keys[row] for row in np.unique(self.layout.channels) if row != NOBODY]

    def outlook(self, windows: Windows) -> Outlook:
        forecast = point_forecast(self.learner, windows)
        return Outlook(windows.now, windows.now, forecast, *self.spread.around(windows, forecast))

    def drivers(self, windows: Windows) -> np.ndarray:
        """How much each input adds to the last lead's forecast, in % CH4: the forecast less that made without it.

        The columns are the target's own trend, each neighbour, and the time of day.
        """
        channels = np.arange(windows.alive.shape[1])
        without = [
            replace(windows, sequence=windows.sequence * (channels > 0)),
            *(windows.keeping(channels != neighbour) for neighbour in channels[1:]),
            replace(windows, clock=0 * windows.clock),
        ]
        full, *others = np.split(point_forecast(self.learner, Windows.join([windows, *without])), 1 + len(without))
        return np.column_stack([full[:, -1] - other[:, -1] for other in others])


def point_forecast(learner: Learner, windows: Windows) -> np.ndarray:
    return np.maximum(windows.now[:, None] + learner.predict(windows) * windows.scale[:, None], 0)
