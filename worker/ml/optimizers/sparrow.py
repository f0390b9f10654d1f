"""The sparrow search algorithm. Equation numbers are those of the SCBA paper (docs/methods)."""

from collections.abc import Iterator

import numpy as np

from worker.ml.optimizers.base import Search, Swarm

PRODUCER_SHARE, SENTINEL_SHARE, SAFETY_THRESHOLD = 0.2, 0.1, 0.8
NARROWEST_RANGE = 1e-3  # as a share of the whole
DRAWN_TOGETHER = 32  # iterations; on arrays this small a NumPy call costs more than its arithmetic


class FixedRangeSSA(Swarm):
    """SSA as Xue and Shen gave it. Members are kept sorted, so that each role is a slice."""

    def settle(self) -> None:
        self.producers = max(1, round(PRODUCER_SHARE * self.population))
        self.hungry_from = max(self.producers, self.population // 2)
        self.sentinels = max(1, round(SENTINEL_SHARE * self.population))
        self.hungry_scale = 1 / np.arange(self.hungry_from + 1, self.population + 1)[:, None] ** 2
        self.chances = self.draw_chances()

    def draw_chances(self) -> Iterator[tuple[np.ndarray, ...]]:
        """For each iteration, everything that is random in eqs. 4 to 6."""
        rng, count, producers = self.rng, DRAWN_TOGETHER, self.producers
        iterations = self.evaluations / (self.population + self.sentinels)
        ranks = np.arange(1, producers + 1)[:, None]
        while True:
            safe = rng.random((count, 1, 1)) < SAFETY_THRESHOLD
            alpha = 1 - rng.random((count, producers, 1))
            signs = rng.choice((-1.0, 1.0), (count, self.hungry_from - producers, self.dimensions))
            yield from zip(
                np.where(safe, np.exp(-ranks / (alpha * iterations)), 1),
                np.where(safe, 0, rng.standard_normal((count, producers, 1))),
                signs / self.dimensions,  # the pseudo-inverse A+ of a row of signs
                rng.standard_normal((count, self.population - self.hungry_from, 1)),
                rng.random((count, self.population)).argsort()[:, : self.sentinels],
                rng.standard_normal((count, self.sentinels, self.dimensions)),
                strict=True,
            )

    def iterate(self) -> Search:
        decay, flight, inverse, q, sentinels, beta = next(self.chances)
        order = self.losses.argsort()
        x = self.positions = self.positions.take(order, 0)
        self.losses = self.losses.take(order)
        producers, hungry_from = self.producers, self.hungry_from
        low, high = self.search_range()

        produced = np.fmin(np.fmax(x[:producers] * decay + flight, low), high)  # eq. 4
        produced_losses = yield produced

        leader = produced[produced_losses.argmin()]
        following = leader + np.vecdot(np.abs(x[producers:hungry_from] - leader), inverse)[:, None]  # eq. 5
        starving = q * np.exp(np.minimum((x[-1] - x[hungry_from:]) * self.hungry_scale, 50))
        moved = np.fmin(np.fmax(np.concatenate((following, starving, self.flee(sentinels, beta))), low), high)
        losses = yield moved

        scroungers = self.population - producers
        self.keep_better(
            np.concatenate((produced, moved[:scroungers])), np.concatenate((produced_losses, losses[:scroungers]))
        )
        for row, member in enumerate(sentinels.tolist(), scroungers):
            if losses[row] < self.losses[member]:
                x[member], self.losses[member] = moved[row], losses[row]

    def flee(self, sentinels: np.ndarray, beta: np.ndarray) -> np.ndarray:
        """Eq. 6: sentinels run to the best sparrow, which itself moves relative to the worst."""
        x = self.positions
        fled = x[0] + beta * np.abs(x.take(sentinels, 0) - x[0])
        if 0 in (members := sentinels.tolist()):
            gap = float(self.losses[0]) - float(self.losses[-1]) - 1e-50
            fled[members.index(0)] = x[0] + self.rng.uniform(-1, 1) * np.abs(x[0] - x[-1]) / gap
        return fled

    def search_range(self) -> tuple[np.ndarray, np.ndarray]:
        return self.lower, self.upper


class SSA(FixedRangeSSA):
    """SSA whose range closes in on the best position (the paper's step 4)."""

    def search_range(self) -> tuple[np.ndarray, np.ndarray]:
        reach = self.span * max((1 - self.progress) ** 3, NARROWEST_RANGE)
        return np.maximum(self.best - reach, self.lower), np.minimum(self.best + reach, self.upper)
