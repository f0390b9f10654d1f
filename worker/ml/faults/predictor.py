"""A trained model at work."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from minesafety.refusal import Refusal
from worker.ml.contract import Fitted
from worker.ml.faults import media
from worker.ml.faults.blend import Blend, modalities_of, pattern_of
from worker.ml.faults.calibration import LEVELS, Outlook
from worker.ml.faults.data import MODALITIES, NORMAL, Assessment, Driver, Machine
from worker.ml.faults.examples import Examples
from worker.ml.faults.learners import learner
from worker.ml.faults.reader import Reader

FORMAT = 1
SUSPECTS = 6  # the sensors furthest from normal are tried as drivers
LEAST_SHIFT = 1.0  # standard deviations
LEAST_EFFECT = 0.002  # of the cap, or of a logit
FEWEST_HEARD = 0.5  # with a smaller share of the sensors, estimating the rest would be guessing


class Predictor:
    def __init__(self, fitted: Fitted) -> None:
        state, self._arrays = fitted.state, fitted.arrays
        if state["format"] != FORMAT or state["media"] != media.FORMAT:
            raise Refusal("This model comes from a later release of minesafety. Update this one to use it.")
        self.unit: str = state["unit"]
        self.horizon: float | None = state["horizon"]
        self.classes: list[str] = state["classes"]
        self.channels: tuple[str, ...] = tuple(state["reader"]["channels"])
        self.cap: float | None = state["reader"]["cap"]
        self._reader = Reader(self.channels, self.cap, state["reader"]["stretch"], self._under("reader"))
        self._learners = [learner(name, state["params"], self._under(name)) for name in state["chosen"]]
        self._blends = {each: Blend(**arrays) for each in range(1, 8) if (arrays := self._under(str(each)))}

    @property
    def shares(self) -> dict[str, float]:
        """How common each class was in training. Probabilities divided by these treat all classes alike."""
        return dict(zip(self.classes, self._arrays["shares"].tolist(), strict=True))

    def assess(
        self, machines: Sequence[Machine], horizon: float | None = None, explain: bool = True
    ) -> list[Assessment]:
        """Each machine at its last step."""
        started = [machine for machine in machines if len(machine)]
        if not started:
            return [Assessment() for _ in machines]
        missing = [self._reader.missing(machine) for machine in started]
        examples = self._read(started, [np.array([len(machine) - 1]) for machine in started])
        drivers = self._drivers(examples, missing) if explain else [[] for _ in started]
        found = zip(self._assess(examples, horizon), drivers, missing, strict=True)
        made = (replace(each, drivers=behind, missing=lost) for each, behind, lost in found)
        return [next(made) if len(machine) else Assessment() for machine in machines]

    def trend(
        self, machine: Machine, steps: Sequence[int] | np.ndarray, horizon: float | None = None
    ) -> list[Assessment]:
        """What `assess` would have said at each step, without the drivers."""
        return self._assess(self._read([machine], [np.asarray(steps)]), horizon) if len(steps) else []

    def risk_curve(
        self, remaining_life: float, modalities: Sequence[str] = MODALITIES
    ) -> tuple[list[float], list[float]]:
        """Horizons, rising, and the risk of failing within each, for an assessment's life and modalities."""
        assert self.cap
        pattern = int(pattern_of(np.isin(MODALITIES, modalities))) & max(self._blends)
        quantiles = Outlook(self._blends[pattern].outlook).quantiles(np.array([remaining_life / self.cap]))
        return [0.0, *(self.cap * quantiles[0]).tolist()], [0.0, *LEVELS.tolist()]

    def _under(self, prefix: str) -> dict[str, np.ndarray]:
        parted = ((*name.partition("/"), values) for name, values in self._arrays.items())
        return {rest: values for first, _, rest, values in parted if first == prefix}

    def _read(self, machines: Sequence[Machine], steps: list[np.ndarray]) -> Examples:
        examples = self._reader.read(machines, steps)
        heard = [self._reader.share_heard(machine, chosen) for machine, chosen in zip(machines, steps, strict=True)]
        kept = np.ones_like(examples.present)
        kept[:, 0] = np.concatenate(heard) >= FEWEST_HEARD
        return examples.keeping(kept)

    def _say(self, examples: Examples) -> np.ndarray:
        return np.stack([each.predict(examples) for each in self._learners], axis=-1)

    def _assess(self, examples: Examples, horizon: float | None) -> list[Assessment]:
        said, patterns = self._say(examples), pattern_of(examples.present)
        made = [Assessment()] * len(examples)
        for pattern in self._blends.keys() & patterns.tolist():
            rows = np.flatnonzero(patterns == pattern)
            read = tuple(compress(MODALITIES, modalities_of(pattern)))
            for row, each in zip(rows, self._answers(self._blends[pattern], said[rows], horizon), strict=True):
                made[row] = replace(each, modalities=read)
        return made

    def _answers(self, blend: Blend, said: np.ndarray, horizon: float | None) -> list[Assessment]:
        chances = blend.chances(said, self._arrays["shares"]).tolist()
        faults = [dict(sorted(zip(self.classes, row, strict=True), key=lambda pair: -pair[1])) for row in chances]
        if not (self.cap and self.horizon):
            return [Assessment(risk=1 - each[NORMAL] if NORMAL in each else None, faults=each) for each in faults]
        life, outlook = blend.life(said), Outlook(blend.outlook)
        lives = (self.cap * np.array([life, *outlook.band(life)])).tolist()
        risks = outlook.risk(life, (horizon or self.horizon) / self.cap).tolist()
        return [Assessment(*row) for row in zip(*lives, risks, faults, strict=True)]

    def _drivers(self, examples: Examples, missing: list[list[str]]) -> list[list[Driver]]:
        """How much better the machine would look with one sensor back at normal, or without a recording."""
        shifts = np.nan_to_num(examples.windows[:, examples.blocks])
        for row, lost in enumerate(missing):
            shifts[row, [self.channels.index(name) for name in lost]] = 0
        furthest = np.argsort(-np.abs(shifts), axis=1)[:, :SUSPECTS]
        rows, ranks = np.nonzero(np.abs(np.take_along_axis(shifts, furthest, 1)) >= LEAST_SHIFT)
        channels, resting, calmed = furthest[rows, ranks], self._arrays["resting"], examples[rows]
        calmed.windows[np.arange(len(rows)), : len(resting), channels] = resting[:, channels].T

        said, effects = self._say(examples), [dict[tuple[str, float | None], float]() for _ in missing]
        if len(rows):
            for row, channel, effect in zip(
                rows.tolist(), channels, self._relief(said[rows], self._say(calmed)), strict=True
            ):
                effects[row][self.channels[channel], float(shifts[row, channel])] = effect
        for name in examples.media:
            column = MODALITIES.index(name)
            relief = self._relief(said, self._say(examples.keeping(~modalities_of(1 << column))))
            for row in np.flatnonzero(examples.present[:, column]).tolist():
                effects[row][name, None] = relief[row]
        return [_ranked(each) for each in effects]

    def _relief(self, before: np.ndarray, after: np.ndarray) -> list[float]:
        blend = self._blends[max(self._blends)]
        if self.cap:
            return (blend.life(after) - blend.life(before)).tolist()
        was, now = blend.log_chances(before), blend.log_chances(after)
        if NORMAL in self.classes:
            return (now - was)[:, self.classes.index(NORMAL)].tolist()
        return (was - now)[np.arange(len(was)), was.argmax(1)].tolist()


def _ranked(effects: dict[tuple[str, float | None], float]) -> list[Driver]:
    strong = {key: effect for key, effect in effects.items() if effect >= LEAST_EFFECT}
    drivers = [Driver(name, effect / sum(strong.values()), shift) for (name, shift), effect in strong.items()]
    return sorted(drivers, key=lambda driver: -driver.share)
