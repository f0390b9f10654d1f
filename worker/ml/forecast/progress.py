"""Several fits in a row, shown as one progress bar and one loss curve."""

import math
from collections.abc import Callable

from worker.ml.contract import Monitor


class Progress:
    """Hands out a monitor for each stage in turn. A stage passes NaN for losses that it does not know."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.done = 0.0
        self.losses = (1.0, 1.0)  # those of no change
        self.best = math.inf

    def shown(self, share: float) -> Monitor:
        return self._stage(share, math.isfinite)

    def best_so_far(self, share: float) -> Monitor:
        return self._stage(share, lambda loss: loss < self.best)

    def quiet(self, share: float) -> Monitor:
        """For a stage whose losses are not comparable with the rest."""
        return self._stage(share, lambda loss: False)

    def _stage(self, share: float, shows: Callable[[float], bool]) -> Monitor:
        start = self.done
        self.done += share

        def monitor(fraction: float, training_loss: float, validation_loss: float) -> None:
            if shows(validation_loss):
                self.losses, self.best = (training_loss, validation_loss), min(self.best, validation_loss)
            self.monitor(min(1.0, start + share * fraction), *self.losses)

        return monitor
