"""What a set of machines can teach: remaining life if any failed, and otherwise their labels."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minesafety.refusal import Refusal
from worker.ml.faults.data import NORMAL, Machine
from worker.ml.faults.reader import EARLY
from worker.ml.faults.splits import FEWEST_FAILURES, FEWEST_GROUPS, split_labels, split_lives

USUAL_CAP = 125  # cycles, as in the literature on C-MAPSS, whose engines last about 200
USUAL_LIVES = (150, 400)  # the median lives that it suits
CAP_SHARE = 0.6  # of any other median life
HORIZON_SHARE = 0.24  # of the cap: 30 cycles of 125
STEPS_IN_A_LIFE = 250  # that the windows suit
MOST_CLASSES = 50


@dataclass(frozen=True)
class Syllabus:
    """The lists hold an array for each machine, with a value for each step."""

    classes: list[str]
    labels: list[np.ndarray]  # -1 where unknown
    left: list[np.ndarray]  # the life that was left, at least; NaN where that says nothing
    healthy: list[np.ndarray]
    parts: list[np.ndarray]
    split: str
    stretch: int
    cap: float | None = None
    horizon: float | None = None


def of_lives(machines: Sequence[Machine], unit: str, cap: Any, horizon: Any) -> Syllabus:
    failed = [machine for machine in machines if machine.failed]
    if len(failed) < FEWEST_FAILURES:
        raise Refusal(
            f"Learning remaining life needs at least {FEWEST_FAILURES} failures, and there are {len(failed)}. "
            "Until then the health score watches each machine against its own normal."
        )
    typical = float(np.median([machine.ages[-1] for machine in failed]))
    if not typical > 0:
        raise Refusal("Learning remaining life needs readings from before each failure.")
    usual = unit == "cycles" and USUAL_LIVES[0] <= typical <= USUAL_LIVES[1]
    cap = _positive("cap", cap) or (USUAL_CAP if usual else _rounded(CAP_SHARE * typical))
    horizon = _positive("horizon", horizon) or _rounded(HORIZON_SHARE * cap)
    if horizon > cap:
        raise Refusal(f"The horizon, {horizon:g}, is beyond the cap, {cap:g}, which is as far ahead as a model sees.")
    classes = _classes(Counter(machine.fault for machine in failed))
    classes = classes if len(classes) > 1 else []
    stretch = max(1, round(float(np.median([len(machine) for machine in failed])) / STEPS_IN_A_LIFE))
    labels, left = [], []
    for machine in machines:
        known = machine.failed and machine.fault in classes
        labels.append(np.full(len(machine), classes.index(machine.fault) if known else -1))
        # A life that did not end in failure still shows that the cap was left, up to a cap before its end.
        lasted = (machine.ages[-1] - machine.ages).astype(float)
        left.append(np.where(machine.failed | (lasted >= cap), lasted, np.nan))
    healthy = [np.arange(len(machine)) < EARLY * stretch for machine in machines]
    return Syllabus(classes, labels, left, healthy, *split_lives(machines), stretch, cap, horizon)


def of_labels(machines: Sequence[Machine]) -> Syllabus:
    named = [[""] * len(machine) if machine.labels is None else machine.labels.tolist() for machine in machines]
    counts = Counter(name for names in named for name in names if name)
    classes = [name for name in _classes(counts) if counts[name] >= FEWEST_GROUPS]
    if len(classes) < 2:
        held = ", ".join(f"{name} has {count}" for name, count in counts.most_common(8)) or "there are none"
        raise Refusal(
            f"Training needs {FEWEST_FAILURES} machines run to failure, "
            f"or two labels with {FEWEST_GROUPS} examples each, and {held}."
        )
    index = {name: place for place, name in enumerate(classes)}
    labels = [np.array([index.get(name, -1) for name in names]) for names in named]
    parts, split = split_labels(machines, labels, classes)
    if scarce := sorted(counts.keys() - index.keys()):
        split += f" Left out, with fewer than {FEWEST_GROUPS} examples: {', '.join(scarce)}."
    left = [np.full(len(machine), np.nan) for machine in machines]
    healthy = [each == index.get(NORMAL, -2) for each in labels]
    return Syllabus(classes, labels, left, healthy, parts, split, stretch=int(max(map(len, machines)) > 1))


def _classes(counts: Counter[str]) -> list[str]:
    classes = sorted(name for name in counts if name)
    if len(classes) > MOST_CLASSES:
        raise Refusal(f"There are {len(classes):,} different labels or faults, and the limit is {MOST_CLASSES}.")
    return classes


def _positive(name: str, value: Any) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise Refusal(f"The {name} must be a number above 0, not “{str(value)[:40]}”.")
    return float(value)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
