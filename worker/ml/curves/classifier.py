"""Level two: a trained model's opinion of curves."""

from dataclasses import dataclass

import numpy as np

from minesafety.formats import check_format
from worker.ml.contract import Fitted
from worker.ml.curves.calibration import probabilities
from worker.ml.curves.curve import Curve
from worker.ml.curves.lssvm import squared_distances
from worker.ml.curves.method import Arrays, method_of

FORMAT = 1
BATCH = 256
STRANGE = 1.3  # times the distance within which 99% of the training curves have another
SHAPELESS = 5.0


@dataclass(frozen=True)
class Opinions:
    """One row a curve."""

    classes: list[str]
    chances: np.ndarray
    embeddings: np.ndarray  # scaled so that two training curves are typically 1 apart
    strangeness: np.ndarray  # above 1, the curve is like nothing that the model was trained on

    def __getitem__(self, rows: np.ndarray) -> "Opinions":
        return Opinions(self.classes, self.chances[rows], self.embeddings[rows], self.strangeness[rows])


def judge(fitted: Fitted, curves: list[Curve]) -> Opinions:
    state, arrays = fitted.state, fitted.arrays
    check_format(state["format"], FORMAT, "This curve model")
    method, parts = method_of(state["model"]), []
    for start in range(0, len(curves), BATCH):
        scores, embeddings = method.judge(arrays, state["params"], method.encode(arrays, curves[start : start + BATCH]))
        parts.append((probabilities(scores, arrays["factors"]), *placed(arrays, embeddings)))
    chances, places, strangeness = map(np.concatenate, zip(*parts, strict=True))
    # One reading has no shape. It would be taken for a flat curve and called normal, however high it is.
    strangeness[[len(curve) < 2 for curve in curves]] = SHAPELESS
    return Opinions(state["classes"], chances, places, strangeness)


def remember(embeddings: np.ndarray) -> Arrays:
    """The training curves' places, from which strangeness is measured."""
    distances = np.sqrt(squared_distances(embeddings, embeddings))
    unit = float(np.median(distances)) or 1.0
    np.fill_diagonal(distances, np.inf)
    reach = max(STRANGE * np.quantile(distances.min(1), 0.99) / unit, 0.5)
    return {"seen": (embeddings / unit).astype(np.float16), "unit": np.array([unit]), "reach": np.array([reach])}


def placed(arrays: Arrays, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = (embeddings / arrays["unit"][0]).astype(np.float32)
    return places, np.sqrt(squared_distances(places, arrays["seen"]).min(1)) / arrays["reach"][0]
