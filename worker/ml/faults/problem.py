"""Training: validation on held-back machines, a score on others, and a last fit on them all."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any

import numpy as np

from minesafety.refusal import Refusal
from worker.ml.contract import Fitted, Monitor, Params, Score
from worker.ml.faults import media, scores
from worker.ml.faults.blend import Blend, modalities_of, pattern_of
from worker.ml.faults.calibration import Outlook
from worker.ml.faults.data import MODALITIES, Machine
from worker.ml.faults.learners import learner
from worker.ml.faults.learners.base import Arrays, Learner, Lesson
from worker.ml.faults.material import Material
from worker.ml.faults.predictor import FORMAT
from worker.ml.faults.splits import TEST
from worker.ml.faults.syllabus import of_labels, of_lives

FEW_EXAMPLES = 2500  # up to here a kernel matrix is quick, and a forest steadier than boosting
LEAST_SHARE = 0.05  # of the blend, for `auto` to keep a learner
BLEND_COST = 1.0  # over the examples of the rarest class: what fitting the weights would gain by luck alone
FEWEST_TO_CALIBRATE = 20


@dataclass(frozen=True)
class Validated:
    names: list[str]  # the learners that were kept
    said: dict[int, np.ndarray]  # by pattern of modalities: (example, output, learner), NaN where not held back
    candidates: dict[str, float]
    blend: Blend
    loss: float


class FaultProblem:
    data_range: tuple[datetime, datetime] | None = None

    def __init__(self, machines: Sequence[Machine], unit: str = "cycles", cap: Any = None, horizon: Any = None) -> None:
        """`cap` and `horizon` are in the `unit` of the machines' ages, and follow the median life unless given."""
        machines = [machine for machine in machines if len(machine)]
        any_failed = any(machine.failed for machine in machines)
        self.unit = unit
        self.syllabus = of_lives(machines, unit, cap, horizon) if any_failed else of_labels(machines)
        self.material = Material(machines, self.syllabus)
        self.fingerprint = _digest(machines, (unit, self.syllabus.cap, self.syllabus.horizon))
        self._latest: tuple[tuple, Validated] | None = None  # a tuner fits its leader straight after its trial

    def trial(self, model: str, params: Params, effort: float, seed: int, monitor: Monitor) -> float:
        return self._validate(model, params, effort, seed, monitor).loss

    def fit(self, model: str, params: Params, seed: int, monitor: Monitor) -> Fitted:
        material, syllabus = self.material, self.syllabus
        share = 1 - 1 / (len(self._folds(model)) + 1)
        validated = self._validate(model, params, 1.0, seed, _within(monitor, 0, share))
        arrays = _under("reader", material.reader.arrays) | {"shares": material.shares, "resting": material.resting}
        arrays |= self._fit_all(validated.names, params, seed, _within(monitor, share, 1)) | self._blends(validated)
        figures, confusion, is_better = self._score(validated)
        shared = {
            "unit": self.unit,
            "horizon": syllabus.horizon,
            "classes": syllabus.classes,
            "chosen": validated.names,
        }
        return Fitted(
            state={"format": FORMAT, "media": media.FORMAT, "params": params, "reader": material.reader.state} | shared,
            arrays={name: np.ascontiguousarray(values) for name, values in arrays.items()},
            validation_loss=validated.loss,
            beats_baseline=is_better,
            scores=figures,
            preprocessing=material.preprocessing(self.unit),
            details=shared | self._details(validated, is_better, confusion),
        )

    def _fit_all(self, names: list[str], params: Params, seed: int, monitor: Monitor) -> Arrays:
        """On every machine, those of the test too: failures are scarce."""
        material, arrays = self.material, Arrays()
        for turn, name in enumerate(names):
            final, watcher = learner(name, params), _within(monitor, turn / len(names), (turn + 1) / len(names))
            final.fit(Lesson(material.taught, material.answers, 1.0, seed, watcher, material.noise))
            arrays |= _under(name, final.arrays)
        return arrays

    def _blends(self, validated: Validated) -> Arrays:
        """One for each combination of modalities, from all that was held back."""
        material, arrays = self.material, Arrays()
        for pattern, said in validated.said.items():
            rows = ~np.isnan(said[:, 0, 0]) & (pattern_of(material.examples.present) & pattern > 0)
            if pattern == material.pattern or rows.sum() >= FEWEST_TO_CALIBRATE:
                arrays |= _under(str(pattern), asdict(self._blend(said, rows)))
        return arrays

    def _candidates(self, model: str) -> list[str]:
        if model != "auto":
            return [model]
        if self.syllabus.cap:
            return ["trees", "networks"]
        few = len(self.material.examples) <= FEW_EXAMPLES
        return ["linear", "keen-linear", "kernel", "forest"] if few else ["keen-linear", "trees", "networks"]

    def _folds(self, model: str) -> list[np.ndarray]:
        """The examples that each validation fit holds back. LODS is dear, so it is validated once."""
        parts = self.material.parts
        found = np.unique(parts[parts != TEST])
        if len(found) < 2 or TEST not in parts:
            raise Refusal("Too few machines have readings to hold any back for validation.")
        folds = [parts == part for part in found]
        fullest = max(reversed(folds), key=lambda held: np.count_nonzero(self.material.targets[held].counts))
        return folds if model in ("auto", "trees") else [fullest]

    def _validate(self, model: str, params: Params, effort: float, seed: int, monitor: Monitor) -> Validated:
        key = (model, dict(params), effort, seed)
        if self._latest and self._latest[0] == key:
            return self._latest[1]
        material, names, folds = self.material, self._candidates(model), self._folds(model)
        testing = material.parts == TEST
        shape = (len(testing), 1 + material.targets.classes, len(names))
        said = {pattern: np.zeros(shape) for pattern in material.patterns}
        turns = [(held, column) for held in folds for column in range(len(names))]
        for turn, (held, column) in enumerate(turns):
            rows, fitted = ~held & ~testing, learner(names[column], params)
            watcher = _within(monitor, turn / len(turns), (turn + 1) / len(turns))
            watched = None if len(folds) > 1 else (material.examples[held], material.answers[held])
            fitted.fit(
                Lesson(material.taught[rows], material.answers[rows], effort, seed, watcher, material.noise, watched)
            )
            self._ask(fitted, held, testing, 1 / len(folds), {each: said[each][..., column] for each in said})
            watcher(1, np.nan, np.nan)
        validating = np.any(folds, axis=0)
        for each in said.values():
            each[~validating & ~testing] = np.nan
        self._latest = key, self._choose(names, said, validating)
        return self._latest[1]

    def _ask(self, fitted: Learner, held: np.ndarray, testing: np.ndarray, vote: float, said: dict) -> None:
        """The test's answers are the mean of the folds' models. They are put by, and read only when scoring."""
        rows = held | testing
        examples, votes = self.material.examples[rows], np.where(testing[rows], vote, 1)[:, None]
        for pattern, answers in said.items():
            answers[rows] += votes * fitted.predict(examples.keeping(modalities_of(pattern)))

    def _choose(self, names: list[str], said: dict[int, np.ndarray], rows: np.ndarray) -> Validated:
        def tried(columns: list[int]) -> tuple[Blend, float]:
            answers = said[self.material.pattern][..., columns]
            blend = self._blend(answers, rows)
            return blend, (self.syllabus.cap or 1) * blend.loss(answers[rows], self.material.targets[rows])

        candidates = {name: tried([column])[1] for column, name in enumerate(names)}
        whole, loss = tried(list(range(len(names))))
        shares = np.maximum(whole.of_life, whole.of_labels / (whole.of_labels.sum() or 1))
        kept = np.flatnonzero(shares >= min(LEAST_SHARE, shares.max())).tolist()
        if not self.syllabus.cap and min(candidates.values()) < loss + BLEND_COST / self._rarest(rows):
            kept = [int(np.argmin(list(candidates.values())))]
        chosen = {pattern: answers[..., kept] for pattern, answers in said.items()}
        return Validated([names[column] for column in kept], chosen, candidates, *tried(kept))

    def _rarest(self, rows: np.ndarray) -> int:
        counts = self.material.targets[rows].counts
        return counts[counts > 0].min()

    def _blend(self, said: np.ndarray, rows: np.ndarray) -> Blend:
        material = self.material
        return Blend.of(said[rows], material.targets[rows], material.left[rows], material.failures(rows))

    def _score(self, validated: Validated) -> tuple[list[Score], list[list[int]], bool]:
        material, syllabus, blend = self.material, self.syllabus, validated.blend
        said, testing = validated.said[material.pattern], material.parts == TEST
        held = scores.HeldBack(said, material.targets, material.left, material.by_age, material.blocks)
        figures, confusion = scores.label_scores(blend, held[testing], material.shares)
        if syllabus.cap and syllabus.horizon:
            baseline = Outlook.of(material.by_age[~testing], material.left[~testing], material.failures(~testing))
            life = scores.life_scores(blend, held[testing], baseline, syllabus.cap, syllabus.horizon, self.unit)
            figures = life + figures
        asked = ~np.isnan(said[:, 0, 0])
        return figures, confusion, scores.beats_chance(blend, held[asked], testing[asked])

    def _details(self, validated: Validated, is_better: bool, confusion: list[list[int]]) -> dict[str, Any]:
        syllabus, present = self.syllabus, modalities_of(self.material.pattern)
        return {
            "kind": "life" if syllabus.cap else "labels",
            "cap": syllabus.cap,
            "channels": list(self.material.reader.channels),
            "modalities": [name for name, has in zip(MODALITIES, present, strict=True) if has],
            "split": syllabus.split,
            "candidates": validated.candidates,
            "better_than_chance": is_better,
            "confusion": confusion or None,
            "warnings": self.material.warnings(),
        }


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": values for name, values in arrays.items()}


def _within(monitor: Monitor, start: float, stop: float) -> Monitor:
    return lambda fraction, training, validation: monitor(
        min(stop, start + fraction * (stop - start)), training, validation
    )


def _digest(machines: Sequence[Machine], settings: tuple) -> str:
    digest = sha256(repr(settings).encode())
    for machine in machines:
        labels = None if machine.labels is None else machine.labels.tolist()
        steps = [sorted(taken) for taken in machine.media.values()]
        digest.update(repr((machine.channels, machine.group, machine.failed, machine.fault, labels, steps)).encode())
        recordings = [taken[step] for taken in machine.media.values() for step in sorted(taken)]
        for values in (machine.signals, machine.ages, *recordings):
            digest.update(values.tobytes())
    return digest.hexdigest()
