"""One problem's examples, read once and shared by all of its trials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from minesafety.refusal import Refusal
from worker.ml.faults.blend import pattern_of
from worker.ml.faults.conditions import moments
from worker.ml.faults.data import Machine
from worker.ml.faults.examples import TYPE_SHOWS, Examples, Targets
from worker.ml.faults.reader import EARLY, Reader
from worker.ml.faults.scores import life_by_age
from worker.ml.faults.splits import PARTS, TEST
from worker.ml.faults.syllabus import Syllabus

MOST_EXAMPLES = 30_000
MOST_VALUES = 1_000_000  # examples × channels, which bounds memory
MOST_CHANNELS = 2000
HIDDEN = 0.2  # the chance that a modality is hidden from a training example
FEW_FAILURES = 12


class Material:
    def __init__(self, machines: Sequence[Machine], syllabus: Syllabus) -> None:
        self.syllabus = syllabus
        channels = tuple(dict.fromkeys(name for machine in machines for name in machine.channels))
        if len(channels) > MOST_CHANNELS:
            raise Refusal(f"There are {len(channels):,} signals, and the limit is {MOST_CHANNELS:,}.")
        self.reader = Reader(channels, syllabus.cap, syllabus.stretch)
        self.reader.fit(machines, [parts != TEST for parts in syllabus.parts], syllabus.healthy)
        rows, owner = self._rows(machines), np.repeat(np.arange(len(machines)), [len(each) for each in machines])
        starts = np.cumsum([0, *map(len, machines)])
        steps = np.split(rows - starts[owner[rows]], np.searchsorted(rows, starts[1:-1]))
        examples = self.reader.read(machines, steps)
        if not len(readable := np.flatnonzero(examples.present.any(1))):
            raise Refusal("There is nothing to learn from: no signal varies, and there is no sound or picture.")
        self.examples, rows = examples[readable], rows[readable]

        self.parts, self.owner = np.concatenate(syllabus.parts)[rows], owner[rows]
        self.left = np.concatenate(syllabus.left)[rows] / (syllabus.cap or 1)
        self.targets = Targets(self.left.clip(max=1), np.concatenate(syllabus.labels)[rows], len(syllabus.classes))
        # Taught a type long before it shows, a learner could only learn which machine is which.
        self.answers = replace(self.targets, label=np.where(self.targets.life > TYPE_SHOWS, -1, self.targets.label))
        self.blocks = self.owner * PARTS + self.parts
        self._failed = np.array([machine.failed for machine in machines])
        self.pattern = int(pattern_of(self.examples.present.max(0)))
        self.patterns = [each for each in range(1, self.pattern + 1) if each & self.pattern == each]
        self.taught = self._with_gaps() if len(self.patterns) > 1 else self.examples
        self.by_age = self._by_age()
        self.resting = self._resting(np.concatenate(syllabus.healthy)[rows])

        faults = [labels[0] for labels in syllabus.labels] if syllabus.cap else np.concatenate(syllabus.labels)
        counts = np.bincount(np.add(faults, 1), minlength=self.targets.classes + 1)[1:]
        self.shares = counts / max(1, counts.sum())

    def failures(self, rows: np.ndarray) -> int:
        return int(self._failed[np.unique(self.owner[rows])].sum())

    @property
    def noise(self) -> float:
        """The fewer the lives, the more a network must be kept from learning them by heart."""
        return float(np.clip(5 / self._failed.sum(), 0.05, 0.4)) if self.syllabus.cap else 0.05

    def warnings(self) -> list[str]:
        if self.syllabus.cap and (failures := self._failed.sum()) < FEW_FAILURES:
            return [f"It has learnt from only {failures} failures, so its scores and its band are rough."]
        return []

    def preprocessing(self, unit: str) -> list[str]:
        reader, steps = self.reader, [self.syllabus.split]
        if reader.channels:
            conditions = len(reader.conditions.centres)
            within = f" in each of {conditions} operating conditions" if conditions > 1 else ""
            steps.append(f"{len(reader.channels)} signals that vary were scaled against healthy running{within}.")
            steps.append("A missing signal is estimated from the others.")
        if reader.cap:
            steps.append(f"Drift is measured from each machine's first {EARLY * reader.stretch} steps.")
            steps.append(f"Remaining life is capped at {reader.cap:g} {unit}.")
        if len(self.patterns) > 1:
            steps.append("Sensors, sound and pictures were hidden at random, so that any of them may be absent.")
        return steps

    def _rows(self, machines: Sequence[Machine]) -> np.ndarray:
        """Places among all machines' steps. Past the limit, common labels are thinned before rare ones."""
        syllabus = self.syllabus
        label = np.concatenate(syllabus.labels)
        kind = np.where(np.isnan(np.concatenate(syllabus.left)), -1, 0) if syllabus.cap else label
        most = min(MOST_EXAMPLES, MOST_VALUES // max(1, len(self.reader.channels)) * (1 if syllabus.stretch else 10))
        rng, chosen = np.random.default_rng(0), []
        pools = sorted((np.flatnonzero(kind == each) for each in np.unique(kind[kind >= 0])), key=len)
        for turn, pool in enumerate(pools):
            chosen.append(rng.permutation(pool)[: most // (len(pools) - turn)])
            most -= len(chosen[-1])
        return np.sort(np.concatenate(chosen))

    def _with_gaps(self) -> Examples:
        present = self.examples.present
        kept = present & (np.random.default_rng(0).random(present.shape) > HIDDEN)
        return self.examples.keeping(np.where(kept.any(1, keepdims=True), kept, present))

    def _by_age(self) -> np.ndarray:
        """The baseline, held to the same folds as the models."""
        guess = np.zeros(len(self.parts))
        for part in np.unique(self.parts) if self.syllabus.cap else []:
            if (seen := (self.parts != part) & (self.parts != TEST)).any():
                guess = np.where(self.parts == part, life_by_age(self.examples.age, self.targets.life, seen), guess)
        return guess

    def _resting(self, healthy: np.ndarray) -> np.ndarray:
        """(window, channel) as in healthy running, which a sensor is put back to, to see what it adds to a score."""
        windows = self.examples.windows
        if self.syllabus.cap:
            return np.zeros(windows.shape[1:], np.float32)[:-1]  # no drift; its early level stays as it was
        chosen = windows[healthy] if healthy.any() else windows
        return np.nan_to_num(moments(chosen.reshape(len(chosen), -1))[0]).reshape(windows.shape[1:]).astype(np.float32)
