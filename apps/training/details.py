"""What pages and jobs read from a version's `details`, which an imported model must therefore hold."""

from typing import Any

# A shape is a type, a tuple of types, a test, [the shape of each item], {str: that of each value} or {key: shape}.
NUMBER = (int, float)
FIGURE = (int, float, type(None))  # NaN is stored as null
NOTES = {"warnings": [str], "sensors": {str: dict}}  # any task may have these
SHAPES: dict[str, dict[str, Any]] = {
    "forecast": {
        "by_lead": [{"lead": NUMBER, "no_change": dict}],
        "coverage": FIGURE,
        "weights": {str: NUMBER},
        "step_ms": lambda step: isinstance(step, int) and step > 0,
        "phase_ms": int,
        "sensors": {str: {"sensors": [str], "pearson": [[FIGURE]], "leads_by": dict}},
    },
    "curves": {"columns": [str], "confusion": [[int]], "per_class": [{"label": str}]},
    "fire": {
        "threshold": NUMBER,
        "curve": {"recall": [FIGURE], "precision": [FIGURE], "score": [FIGURE]},
        "mistakes": [{"name": str, "kind": str, "boxes": [lambda box: _fits(box, [NUMBER]) and len(box) == 5]}],
    },
    "faults": {
        "kind": str,
        "unit": str,
        "cap": FIGURE,
        "horizon": FIGURE,
        "classes": [str],
        "channels": [str],
        "modalities": [str],
        "candidates": {str: FIGURE},
        "confusion": lambda counts: counts is None or _fits(counts, [[int]]),
    },
}


def unreadable(task: str, details: dict[str, Any]) -> list[str]:
    """The keys that are missing, or of the wrong shape."""
    shapes = {key: shape for key, shape in NOTES.items() if key in details} | SHAPES.get(task, {})
    return [key for key, shape in shapes.items() if not _fits(details, {key: shape})]


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            return False
        shapes = dict.fromkeys(value, shape[str]) if str in shape else shape
        return all(key in value and _fits(value[key], each) for key, each in shapes.items())
    return isinstance(value, shape) if isinstance(shape, type | tuple) else shape(value)
