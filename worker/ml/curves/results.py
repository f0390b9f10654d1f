"""Equation 19 and what the results page shows."""

from typing import Any

import numpy as np

from worker.ml.curves.curve import UNKNOWN

MOST_WRONG_CASES = 200


def report(
    classes: list[str], truth: np.ndarray, said: np.ndarray, confidence: np.ndarray, keys: list
) -> dict[str, Any]:
    """`truth` and `said` index `classes`; one past the end is `unknown`, which counts as wrong."""
    names = [*classes, UNKNOWN]
    confusion = np.zeros((len(classes), len(names)), int)
    np.add.at(confusion, (truth, said), 1)
    right, examples, answers = confusion.diagonal(), confusion.sum(1), confusion.sum(0)[:-1]
    figures = {
        "precision": right / np.maximum(answers, 1),
        "recall": right / np.maximum(examples, 1),
        "f1": 2 * right / np.maximum(examples + answers, 1),
    }
    scored = np.flatnonzero(examples)
    wrong = sorted(np.flatnonzero(truth != said), key=lambda row: -confidence[row])[:MOST_WRONG_CASES]
    return {
        "columns": names,
        "confusion": confusion.tolist(),
        "tested": len(truth),
        "accuracy": float(right.sum() / len(truth)),
        **{name: float(values[scored].mean()) for name, values in figures.items()},
        "per_class": [
            {"label": classes[index], "examples": int(examples[index])}
            | {name: float(values[index]) for name, values in figures.items()}
            for index in scored
        ],
        "wrong": [
            {"key": keys[row], "label": names[truth[row]], "said": names[said[row]], "chance": float(confidence[row])}
            for row in wrong
        ],
    }
