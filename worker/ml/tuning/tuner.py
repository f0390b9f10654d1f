"""Decides which trial comes next, from the trials so far and nothing else.

With no state of its own it resumes after any interruption, and any number of workers can ask it at once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from worker.ml.contract import Params
from worker.ml.optimizers import OPTIMIZERS
from worker.ml.tuning.space import Space

FULL = 1.0
EFFORTS = (1 / 3, FULL)
SURVIVING_ONE_IN = 3
POPULATION = 8
ROUNDS = (24, 48, 96, 192, 384)  # evaluations; each round restarts the swarm from the best configuration so far
FIRST_REACH = 1 / 3  # of each range: the first round looks near the defaults, which are seldom far out
BOX_WIDTH = 4  # SSA steps by N(0, 1) whatever the range, so this makes its step a quarter of the range


@dataclass(frozen=True)
class Trial:
    params: Params
    effort: float
    loss: float | None = None  # None while it runs, infinite if it failed
    seconds: float = 0

    @property
    def succeeded(self) -> bool:
        return self.loss is not None and math.isfinite(self.loss)


@dataclass(frozen=True)
class Tuner:
    """An optimiser proposes short trials, and asynchronous successive halving lengthens the best of them."""

    space: Space
    optimizer: str
    seed: int
    efforts: tuple[float, ...] = EFFORTS

    def next_trial(
        self, trials: Sequence[Trial], seconds_left: float = math.inf, is_last: bool = False
    ) -> Trial | None:
        """None means that nothing is worth starting now. The search is over if nothing is running either."""
        if not trials:
            return Trial(self.space.defaults, FULL)
        if seconds_left <= 0 or not self.space.dimensions:
            return None
        if is_last and (trial := self._last_chance(trials, seconds_left)):
            return trial
        full_seconds = [trial.seconds for trial in trials if trial.effort == FULL and trial.succeeded]
        if len(self.efforts) > 1 and full_seconds and seconds_left < 1.5 * float(np.median(full_seconds)):
            # There is no time for a short trial and then a full one.
            untried = all(trial.effort == FULL for trial in trials)
            return self._newcomer(trials, FULL) if untried else self._last_chance(trials, seconds_left)
        return (
            self._promotion(trials, seconds_left)
            or self._newcomer(trials, self.efforts[0])
            or self._promotion(trials, seconds_left, at_least=1)  # a small space runs out before it fills a rung
        )

    def _promotion(self, trials: Sequence[Trial], seconds_left: float, at_least: int = 0) -> Trial | None:
        for effort, longer in reversed(list(pairwise(self.efforts))):
            ranked = _ranked(trials, effort)
            survivors = ranked[: max(len(ranked) // SURVIVING_ONE_IN, at_least)]
            if trial := self._lengthen(survivors, longer, trials, seconds_left):
                return trial
        return None

    def _last_chance(self, trials: Sequence[Trial], seconds_left: float) -> Trial | None:
        ranked = [trial for effort in reversed(self.efforts[:-1]) for trial in _ranked(trials, effort)]
        return self._lengthen(ranked, FULL, trials, seconds_left)

    def _lengthen(
        self, candidates: list[Trial], effort: float, trials: Sequence[Trial], seconds_left: float
    ) -> Trial | None:
        """The first candidate that has not had this much effort and can finish in time."""
        had = {self.space.key(trial.params) for trial in trials if trial.effort >= effort}
        for candidate in candidates:
            in_time = candidate.seconds * effort / candidate.effort <= seconds_left
            if candidate.succeeded and in_time and self.space.key(candidate.params) not in had:
                return Trial(candidate.params, effort)
        return None

    def _newcomer(self, trials: Sequence[Trial], effort: float) -> Trial | None:
        """Replays the optimiser against the known losses, up to the first configuration that nobody has tried.

        A trial still running counts as no improvement, so no worker waits for a generation to end.
        """
        space = self.space
        alike = [trial for trial in trials if trial.effort == effort]
        known = {space.key(trial.params): math.inf if trial.loss is None else trial.loss for trial in alike}
        finished = [trial for trial in alike if trial.loss is not None]
        points = np.array([space.encode(trial.params) for trial in finished]).reshape(-1, len(space.dimensions))
        centre = space.encode(space.defaults)
        for number, evaluations in enumerate(ROUNDS):
            reach = 1 if number else FIRST_REACH
            # These swarms drift towards the origin, so it is put where the best known configuration is.
            optimizer = OPTIMIZERS[self.optimizer](
                np.maximum(-centre, -reach) * BOX_WIDTH,
                np.minimum(1 - centre, reach) * BOX_WIDTH,
                population=POPULATION,
                evaluations=evaluations,
                seed=self.seed * len(ROUNDS) + number,
                start=np.zeros_like(centre),
            )
            optimizer.recall((points - centre) * BOX_WIDTH, np.array([trial.loss for trial in finished]))
            while not optimizer.done:
                losses = []
                for position in optimizer.ask():
                    params = space.decode(centre + position / BOX_WIDTH)
                    if (loss := known.get(space.key(params))) is None:
                        return Trial(params, effort)
                    losses.append(loss)
                optimizer.tell(losses)
            centre = np.clip(centre + optimizer.best / BOX_WIDTH, 0, 1)
        return None


def _ranked(trials: Sequence[Trial], effort: float) -> list[Trial]:
    finished = [trial for trial in trials if trial.effort == effort and trial.loss is not None]
    return sorted(finished, key=lambda trial: trial.loss or 0)
