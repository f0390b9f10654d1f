"""The ask/tell interface, and what every swarm shares."""

from collections.abc import Callable, Generator

import numpy as np

# A search yields a batch of positions, one a row, and is sent their losses.
Search = Generator[np.ndarray, np.ndarray, None]


class Optimizer:
    """Minimises over a box within a number of evaluations.

    Its course depends only on the seed and the losses told, so telling the same losses again resumes it.
    """

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        *,
        population: int,
        evaluations: int,
        seed: int,
        start: np.ndarray | None = None,
    ) -> None:
        self.lower, self.upper = np.asarray(lower, float), np.asarray(upper, float)
        self.span = self.upper - self.lower
        self.dimensions = len(self.span)
        self.population, self.evaluations, self.start = population, evaluations, start
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self.used = 0
        self.best, self.best_loss = self.lower + self.span / 2, np.inf
        self._search = self.search()
        self._asked: np.ndarray | None = None
        self._told: np.ndarray | None = None

    @property
    def done(self) -> bool:
        return self.used >= self.evaluations

    @property
    def progress(self) -> float:
        """The papers' t / T. It counts evaluations, because some swarms spend more of them in an iteration."""
        return self.used / self.evaluations

    def ask(self) -> np.ndarray:
        """The next positions to evaluate. It gives the same ones until their losses are told."""
        if self._asked is None:
            batch = next(self._search) if self._told is None else self._search.send(self._told)
            self._asked = batch[: self.evaluations - self.used]
        return self._asked

    def tell(self, losses: np.ndarray | list[float]) -> None:
        """One loss for each position asked. NaN counts as the worst possible."""
        asked, told = self.ask(), np.fmin(losses, np.inf)
        if len(told) != len(asked):
            raise ValueError(f"{len(asked)} positions were asked, but {len(told)} losses were told")
        lowest = told.argmin()
        if told[lowest] < self.best_loss:
            self.best, self.best_loss = asked[lowest].copy(), float(told[lowest])
        self.used += len(told)
        self._asked, self._told = None, told

    def minimise(self, function: Callable[[np.ndarray], np.ndarray | list[float]]) -> float:
        while not self.done:
            self.tell(function(self.ask()))
        return self.best_loss

    def recall(self, positions: np.ndarray, losses: np.ndarray) -> None:
        """Offers earlier results. Only a model-based search takes them; a swarm retraces its own steps instead."""

    def search(self) -> Search:
        raise NotImplementedError

    def scatter(self) -> np.ndarray:
        """A population in the unit cube."""
        return self.rng.random((self.population, self.dimensions))

    def clip(self, positions: np.ndarray) -> np.ndarray:
        # fmin and fmax also send a NaN to the wall, and cost half as much as np.clip on small arrays.
        return np.fmin(np.fmax(positions, self.lower), self.upper)


class Swarm(Optimizer):
    """A population whose members each remember the best place that they have been."""

    positions: np.ndarray
    losses: np.ndarray

    def search(self) -> Search:
        self.positions = self.lower + self.scatter() * self.span
        if self.start is not None:
            self.positions[0] = self.start
        self.losses = yield self.positions.copy()
        self.settle()
        while True:
            yield from self.iterate()

    def settle(self) -> None:
        """Sets up whatever else the swarm remembers, once its first losses are known."""

    def iterate(self) -> Search:
        raise NotImplementedError

    def keep_better(self, moved: np.ndarray, losses: np.ndarray, members: slice = slice(None)) -> None:
        better = losses < self.losses[members]
        np.copyto(self.positions[members], moved, where=better[:, None])
        np.copyto(self.losses[members], losses, where=better)

    def attempt(self, moved: np.ndarray) -> Search:
        """Evaluates a move of the whole swarm; members that gain by it stay there."""
        moved = self.clip(moved)
        self.keep_better(moved, (yield moved))
