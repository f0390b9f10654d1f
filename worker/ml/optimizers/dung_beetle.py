"""The dung beetle optimiser and its variants. Equation numbers are those of the SGDBO paper (docs/methods)."""

import numpy as np

from worker.ml.optimizers.base import Search, Swarm

# Where the rollers, brood balls and small beetles end: 3, 6 and 3 of 30, leaving 18 thieves.
ROLE_ENDS = (0.1, 0.3, 0.4)
DEFLECTION, ROLL_STEP, THEFT_STEP = 0.1, 0.3, 0.65  # k, b and S
OBSTACLE_CHANCE = REVERSAL_CHANCE = 0.1
GOLDEN = (5**0.5 - 1) / 2


class DBO(Swarm):
    def settle(self) -> None:
        self.previous = self.positions.copy()
        self.latest, self.latest_losses = self.positions.copy(), self.losses.copy()
        first, second, third = (max(round(end * self.population), i + 1) for i, end in enumerate(ROLE_ENDS))
        self.roles = slice(first), slice(first, second), slice(second, third), slice(third, None)

    def iterate(self) -> Search:
        rollers, brood, small, thieves = self.roles
        rolled = self.rebound(self.roll(self.positions[rollers], self.previous[rollers]))
        self.latest[rollers], self.latest_losses[rollers] = rolled, (yield rolled)

        local_best = self.latest[self.latest_losses.argmin()]
        moves = (
            self.breed(self.positions[brood], local_best),
            self.forage(self.positions[small]),
            self.steal(self.positions[thieves]),
        )
        moved, others = self.rebound(np.concatenate(moves)), slice(rollers.stop, None)
        self.latest[others], self.latest_losses[others] = moved, (yield moved)

        self.previous = self.positions.copy()
        self.keep_better(self.latest, self.latest_losses)

    def rebound(self, x: np.ndarray) -> np.ndarray:
        """A coordinate that leaves the box lands between the wall and the best position, so none pile up on walls."""
        clipped = self.clip(x)
        return np.where(clipped == x, x, self.best + self.rng.random(x.shape) * (clipped - self.best))

    def roll(self, x: np.ndarray, previous: np.ndarray) -> np.ndarray:
        if self.rng.random() < OBSTACLE_CHANCE:
            return x + np.tan(self.rng.uniform(0, np.pi, (len(x), 1))) * np.abs(x - previous)  # eq. 11
        alpha = np.where(self.rng.random((len(x), 1)) < REVERSAL_CHANCE, -1, 1)
        return x + alpha * DEFLECTION * previous + ROLL_STEP * (self.best - x)  # eq. 10

    def area(self, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Eqs. 12 and 14, ordered so that the area is not empty at negative coordinates."""
        reach = np.abs(centre) * (1 - self.progress) ** 3  # R
        return self.clip(centre - reach), self.clip(centre + reach)

    def breed(self, x: np.ndarray, local_best: np.ndarray) -> np.ndarray:
        low, high = self.area(local_best)
        b1, b2 = self.rng.standard_normal((2, len(x), 1))
        return local_best + b1 * (x - low) + b2 * (x - high)  # eq. 13

    def forage(self, x: np.ndarray) -> np.ndarray:
        low, high = self.area(self.best)
        c1, c2 = self.rng.standard_normal((len(x), 1)), self.rng.random(x.shape)
        return x + c1 * (x - low) + c2 * (x - high)  # eq. 15

    def steal(self, x: np.ndarray) -> np.ndarray:
        distance = np.sqrt(((x - self.best) ** 2).mean(1, keepdims=True))  # the norm, shared out among the axes
        return self.best + THEFT_STEP * self.rng.standard_normal(x.shape) * distance  # eq. 16


class SDBO(DBO):
    """DBO that starts from the sine chaotic map."""

    def scatter(self) -> np.ndarray:
        orbit = [self.rng.uniform(0.01, 1, self.dimensions)]
        for _ in range(self.population):
            orbit.append(np.sin(2 / orbit[-1]))  # eq. 17
        return (np.array(orbit[1:]) + 1) / 2


class GDBO(DBO):
    """DBO whose thieves take a golden sine step half of the time."""

    def steal(self, x: np.ndarray) -> np.ndarray:
        u, r1, r2 = self.rng.random((3, len(x), 1))
        sine, y1 = np.sin(2 * np.pi * r1), np.pi * (1 - 2 * GOLDEN)
        y2 = -y1
        golden = x * np.abs(sine) + np.pi * r2 * sine * np.abs(y1 * self.best - y2 * x)  # eq. 18
        return np.where(u > 0.5, golden, super().steal(x))


class SGDBO(SDBO, GDBO):
    """Both strategies."""
