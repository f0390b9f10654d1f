"""Several fits in a row, shown as one progress bar and one loss curve."""

import math
from collections.abc import Callable

from worker.ml.contract import Monitor


class Progress:
    """Hands out a monitor for each stage in turn. Losses that are unknown, or not to be drawn, are NaN."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.done = 0.0
        self.losses = (math.nan, math.nan)
        self.best = math.inf

    def shown(self, share: float) -> Monitor:
        return self._stage(share, lambda *losses: losses)

    def best_so_far(self, share: float) -> Monitor:
        """For rival fits: the curve follows whichever leads on validation."""

        def leader(training_loss: float, validation_loss: float) -> tuple[float, float]:
            if validation_loss < self.best:
                self.best, self.losses = validation_loss, (training_loss, validation_loss)
            return self.losses

        return self._stage(share, leader)

    def quiet(self, share: float) -> Monitor:
        """For a stage whose losses are not comparable with the rest."""
        return self._stage(share, lambda *losses: (math.nan, math.nan))

    def _stage(self, share: float, drawn: Callable[..., tuple[float, ...]]) -> Monitor:
        start = self.done
        self.done += share

        def monitor(fraction: float, training_loss: float, validation_loss: float) -> None:
            self.monitor(min(1.0, start + share * fraction), *drawn(training_loss, validation_loss))

        return monitor
