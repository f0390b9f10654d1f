"""Simulated fans that wear out, with sensors, sound and photos. No public set has all three.

Each fault shows best in one modality and faintly in the others, as each is meant to in a real machine.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.signal import lfilter

from worker.ml.faults.data import Machine
from worker.ml.faults.media import encode_picture, encode_sound

CHANNELS = {
    "current": "A",
    "air flow": "m³/s",
    "vibration": "mm/s",
    "bearing temperature": "°C",
    "winding temperature": "°C",
    "pressure": "kPa",
}
FAULTS = ("bearing wear", "blade crack", "winding insulation")
RATE, SECONDS, SIDE = 16_000, 0.5, 64
SOUND_EVERY, PICTURE_EVERY = 12, 20  # hours, on average

# In the order of CHANNELS.
USUAL = np.array([120, 80, 2.5, 55, 70, 2.2])
NOISE = np.array([1.5, 1.2, 0.15, 0.8, 1.0, 0.04])
BY_LOAD = np.array([5, 4, 1, 1.5, 2.5, 4])  # in units of the noise, as are the next
BY_WEAR = np.array([[0.5, 0, 4, 3, 0.3, 0], [0.3, -2, 3, 0.5, 0, -2], [6, -0.5, 1, 1, 14, 0]])  # at failure, by fault
AUDIBLE = (1.0, 0.3, 0.15)  # by fault
VISIBLE = (0.25, 1.0, 0.15)


@dataclass(frozen=True)
class Life:
    """One fan from new to failure, an hour a step."""

    name: str
    seed: tuple[int, int]
    fault: str
    wear: np.ndarray  # 0 when new, 1 at failure
    load: np.ndarray

    def __len__(self) -> int:
        return len(self.wear)

    @cached_property
    def signals(self) -> np.ndarray:
        rng = self._rng(0)
        own = rng.normal(0, 1, len(CHANNELS))
        worn = self.wear[:, None] * BY_WEAR[FAULTS.index(self.fault)] * rng.uniform(0.8, 1.2)
        return USUAL + NOISE * (own + worn + self.load[:, None] * BY_LOAD + rng.normal(0, 1, worn.shape))

    def sound(self, step: int) -> np.ndarray:
        """Blade tones in noise, with a bearing's knocks, a crack's once-a-turn beat or a winding's hum."""
        rng, time = self._rng(1, step), np.arange(int(RATE * SECONDS)) / RATE
        turns = 24.5 * (1 + 0.01 * self.load[step]) * time
        strength = self.wear[step] * AUDIBLE[FAULTS.index(self.fault)] * rng.lognormal(0, 0.15)
        blades = sum(np.sin(2 * np.pi * 8 * order * turns) / order for order in (1, 2, 3))
        sign = {
            "bearing wear": 5 * np.exp(-12 * (3.6 * turns % 1)) * np.sin(2 * np.pi * 3100 * time),
            "blade crack": 2.5 * np.sin(2 * np.pi * turns) * blades,
            "winding insulation": 3 * np.sin(2 * np.pi * 100 * time),
        }[self.fault]
        din = lfilter([1], [1, -rng.uniform(0.5, 0.8)], rng.normal(0, rng.uniform(0.4, 0.6), len(time)))
        return (0.08 * rng.uniform(0.6, 1) * (blades + din + strength * sign)).astype(np.float32)

    def picture(self, step: int) -> np.ndarray:
        """A blade under a cap lamp, with leaked grease, a crack or scorching."""
        rng = self._rng(2, step)
        strength = self.wear[step] * VISIBLE[FAULTS.index(self.fault)] * rng.lognormal(0, 0.15)
        down, across = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j] - rng.uniform(-0.2, 0.2, (2, 1, 1))
        angle = rng.uniform(0, np.pi)
        along, off = across * np.cos(angle) + down * np.sin(angle), down * np.cos(angle) - across * np.sin(angle)
        crack = np.exp(-(((off + 0.04 * np.sin(11 * along)) / 0.03) ** 2)) * (np.abs(along) < 0.2 + 0.6 * strength)
        mark = {
            "bearing wear": np.exp(-(along**2 + off**2) / 0.03)[..., None] * [1.2, 1.2, 1.2],
            "blade crack": crack[..., None] * [0.8, 0.8, 0.8],
            "winding insulation": np.exp(-(along**2 + off**2) / 0.4)[..., None] * [0.3, 0.7, 1.2],
        }[self.fault]
        lamp = rng.uniform(0.5, 0.8) * np.exp(-(down**2 + across**2) / rng.uniform(2, 5))
        steel = lamp * (1 + 0.05 * np.sin(9 * across) + rng.normal(0, 0.03, lamp.shape))
        return (255 * steel[..., None] * rng.normal(1, 0.015, 3) * (1 - strength * mark)).clip(0, 255).astype(np.uint8)

    def machine(self, until: int | None = None) -> Machine:
        """Its first `until` hours, or its whole life and its failure."""
        steps = min(len(self), len(self) if until is None else until)
        heard, seen = self._visits(3, SOUND_EVERY, steps), self._visits(4, PICTURE_EVERY, steps)
        return Machine(
            name=self.name,
            channels=tuple(CHANNELS),
            signals=self.signals[:steps],
            ages=np.arange(1.0, steps + 1),
            failed=steps == len(self),
            fault=self.fault if steps == len(self) else "",
            sounds={step: encode_sound(self.sound(step), RATE) for step in heard},
            pictures={step: encode_picture(self.picture(step)) for step in seen},
        )

    def _visits(self, stream: int, every: int, steps: int) -> list[int]:
        visits = np.cumsum(self._rng(stream).integers(every // 2, every * 3 // 2 + 1, len(self))) - every // 2
        return visits[visits < steps].tolist()

    def _rng(self, stream: int, step: int = 0) -> np.random.Generator:
        return np.random.default_rng([*self.seed, stream, step, 1])


def simulate(count: int, seed: int) -> list[Life]:
    """The faults come in turn. Wear sets in 100 to 160 hours before the end, so age says little."""
    lives = []
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        length = int(rng.integers(150, 351))
        progress = (1 - np.arange(length)[::-1] / rng.uniform(100, 160)).clip(0)
        load = lfilter([0.6], [1, -0.8], rng.normal(0, 1, length))
        fault = FAULTS[index % len(FAULTS)]
        lives.append(Life(f"fan {index + 1}", (seed, index), fault, progress ** rng.uniform(1.4, 1.9), load))
    return lives
