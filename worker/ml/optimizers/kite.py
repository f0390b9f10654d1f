"""The black-winged kite algorithm and its variants. Equation numbers are those of the IBKA paper (docs/methods)."""

import numpy as np

from worker.ml.optimizers.base import Search, Swarm

HOVER_CHANCE = 0.9  # g
TENT_PEAK = 0.499  # at exactly 0.5 each step shifts one bit out, and the orbit dies at 0 within 55 steps
SMALLEST_LENS_RATIO = 0.1  # k = 2r would otherwise throw every image against the wall
# |ub - lb| / w * e / (a * pi) of eq. 12, with e = 0.6, w = 3 and an aperture of radius a = |ub - lb| / 10.
DIFFRACTION_GAIN = 10 * 0.6 / (3 * np.pi)


class BKA(Swarm):
    migration_gain = 1.0

    def iterate(self) -> Search:
        yield from self.attack()
        yield from self.migrate()

    def attack(self) -> Search:
        x, r = self.positions, self.rng.random((self.population, 1))
        n = 0.05 * np.exp(-2 * self.progress**2)  # eq. 3
        change = np.where(r <= HOVER_CHANCE, self.rng.uniform(-1, 1, x.shape), 1 + np.sin(r))
        yield from self.attempt(x + n * change * x)  # eq. 2

    def migrate(self) -> Search:
        x = self.positions
        h = 2 * np.sin(self.rng.random((self.population, 1)) + np.pi / 2)  # eq. 5
        ahead = self.losses < self.losses[self.rng.integers(self.population, size=self.population)]
        heading = np.where(ahead[:, None], x - self.best, self.best - h * x)
        stride = self.migration_gain * self.rng.standard_cauchy((self.population, 1))
        yield from self.attempt(x + stride * heading)  # eq. 4


class BKA1(BKA):
    """BKA that starts from the tent map."""

    def scatter(self) -> np.ndarray:
        orbit = [self.rng.random(self.dimensions)]
        for _ in range(self.population - 1):
            orbit.append(np.minimum(orbit[-1] / TENT_PEAK, (1 - orbit[-1]) / (1 - TENT_PEAK)))  # eq. 6
        return np.array(orbit)


class BKA2(BKA):
    """BKA that follows each attack by trying the kite's image through a lens at the centre of the range."""

    def attack(self) -> Search:
        yield from super().attack()
        k = np.maximum(2 * self.rng.random((self.population, 1)), SMALLEST_LENS_RATIO)
        centre = self.lower + self.span / 2
        yield from self.attempt(centre + (centre - self.positions) / k)  # eq. 8


class BKA3(BKA):
    """BKA whose migration is damped by the Fraunhofer correction (eq. 12)."""

    migration_gain = DIFFRACTION_GAIN


class IBKA(BKA1, BKA2, BKA3):
    """All three strategies."""
