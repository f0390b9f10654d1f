"""The labelled curves that the curve benchmarks share."""

from pathlib import Path

import numpy as np

from worker.ml.curves.curve import Curve
from worker.ml.curves.simulator import simulated_set

UCR_SETS = ("PLAID", "GesturePebbleZ1", "Lightning7", "Trace")
Labelled = tuple[list[Curve], list[str]]


def ucr(data: Path, name: str, split: str) -> Labelled:
    """A label and then the values on each line, padded with NaN."""
    rows = np.loadtxt(data / "ucr" / name / f"{name}_{split}.tsv.gz")
    values = [row[np.isfinite(row)] for row in rows[:, 1:]]
    return [Curve(np.arange(float(len(row))), row) for row in values], [f"{label:g}" for label in rows[:, 0]]


def simulated(split: str) -> Labelled:
    """490 curves to train on, as in the paper. Choices were made on VALIDATION alone."""
    return simulated_set(*{"TRAIN": (490, 1), "VALIDATION": (700, 2), "TEST": (1400, 3)}[split])
