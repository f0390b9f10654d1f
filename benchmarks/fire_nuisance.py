"""Events in a mine with no fire: python -m benchmarks.fire_nuisance [LONGWALL.csv]

All is simulated but the longwall's dust, and every size here is our own guess at what a mine does.
"""

import argparse
from pathlib import Path

import numpy as np

from minesafety.epoch import DAY, HOUR, MINUTE, SECOND
from minesafety.fusion.baseline import daily_spreads
from minesafety.fusion.rule import CO, DEFAULT, HEAT, PAPER, SMOKE, Rule
from minesafety.fusion.scoring import SAME_EVENT, judge_sensors
from minesafety.fusion.series import Series

STEP = 10 * SECOND
# Of 1 mg/m³ of coal dust, in 1/m: 3 / (density × diameter), for spheres of 1,400 kg/m³ and 5 µm.
DUST_EXTINCTION = 0.00043
Air = dict[str, np.ndarray]
Sizes = dict[str, tuple[float, float]]


def as_series(source: str, times: np.ndarray, values: np.ndarray) -> Series:
    return Series.of(source, times, values, None, daily_spreads(times, values))


class Mine:
    def __init__(self, days: int, seed: int) -> None:
        self.days, self.random = days, np.random.default_rng(seed)
        self.times = np.arange(0, days * DAY, STEP)

    def wander(self, minutes: float) -> np.ndarray:
        knots = np.arange(0, self.times[-1] + minutes * MINUTE, minutes * MINUTE)
        return np.interp(self.times, knots, self.random.normal(size=len(knots)))

    def drift(self) -> Air:
        """A deep, warm roadway that follows the day and the weather."""
        daily, noise = np.sin(2 * np.pi * self.times / DAY), self.random.normal(size=(3, len(self.times)))
        return {
            HEAT: 29 + 2 * daily + self.wander(600) + 0.4 * self.wander(20) + 0.1 * noise[0],
            SMOKE: (0.004 + 0.001 * self.wander(300) + 0.0007 * self.wander(10) + 0.0005 * noise[1]).clip(0),
            CO: (5 + daily + 1.2 * self.wander(400) + 0.6 * self.wander(15) + 0.4 * noise[2]).clip(0),
        }

    def puffs(self, a_day: int, rise: tuple[float, float], decay: tuple[float, float], sizes: Sizes) -> Air:
        """Drift, and on it puffs that build up for `rise` minutes and thin with a time constant of `decay`."""
        air, minutes = self.drift(), np.arange(0, 3 * HOUR, STEP) / MINUTE
        for start in self.random.integers(0, len(self.times) - len(minutes), a_day * self.days):
            up, down, size = self.random.uniform(*rise), self.random.uniform(*decay), self.random.uniform()
            shape = np.minimum(minutes / up, np.exp((up - minutes) / down))
            for source, (least, most) in sizes.items():
                air[source][start : start + len(minutes)] += (least + size * (most - least)) * shape
        return air

    def series(self, air: Air) -> list[Series]:
        return [as_series(source, self.times, values) for source, values in air.items()]


def scenarios(mine: Mine) -> dict[str, Air]:
    diesel = {HEAT: (0.3, 1.5), SMOKE: (0.003, 0.015), CO: (4, 18)}
    return {
        "Drift alone": mine.drift(),
        "20 diesels a day": mine.puffs(20, (0.3, 1.5), (0.5, 2), diesel),
        "2 shots a day, under the limits": mine.puffs(2, (0.5, 3), (5, 20), {SMOKE: (0.005, 0.016), CO: (8, 18)}),
        "2 shots a day, CO over its limit": mine.puffs(2, (0.5, 3), (5, 20), {SMOKE: (0.003, 0.01), CO: (25, 100)}),
        "2 shots a day, both over": mine.puffs(2, (0.5, 3), (5, 20), {SMOKE: (0.03, 0.1), CO: (30, 100)}),
    }


def longwall(path: Path, seed: int) -> tuple[list[Series], int]:
    """Real dust as smoke. The face has no CO record, so its return methane stands in, 1% as 20 ppm."""
    import pandas as pd

    table = pd.read_csv(path, parse_dates=["Time"])
    times = table["Time"].to_numpy("datetime64[ms]").astype(np.int64)
    times -= times[0]
    mine = Mine(int(times[-1] // DAY) + 1, seed)
    real = {SMOKE: table["044A09"].to_numpy() * DUST_EXTINCTION, CO: table["044A03"].to_numpy() * 20}
    inputs = [as_series(source, times, values) for source, values in real.items()]
    return [*inputs, *mine.series({HEAT: mine.drift()[HEAT]})], mine.days


def count_events(inputs: list[Series], days: int, rule: str) -> int:
    spells = judge_sensors(inputs, 0, days * DAY, Rule(rule)).spells()
    starts, lasts = np.array([[spell.start, spell.last] for spell in spells]).reshape(-1, 2).T
    return int((starts - np.r_[-np.inf, lasts[:-1]] > SAME_EVENT).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("longwall", type=Path, nargs="?")
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    mine = Mine(options.days, options.seed)
    cases = {f"{name} (simulated)": (mine.series(air), mine.days) for name, air in scenarios(mine).items()}
    if options.longwall:
        cases["Longwall dust and gas, as smoke and CO"] = longwall(options.longwall, options.seed)
    print("| No fire, but | Days | Events: default | paper's |\n|---|---|---|---|")
    for name, (inputs, days) in cases.items():
        print(f"| {name} | {days} | {count_events(inputs, days, DEFAULT)} | {count_events(inputs, days, PAPER)} |")


if __name__ == "__main__":
    main()
