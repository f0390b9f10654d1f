"""`auto`: three voices that err differently, weighed by cross-validation.

A linear LSSVM hears random kernels over several views of the curve; an RBF LSSVM hears heights, durations and rates;
extremely randomised trees hear those and quantiles of intervals.
"""

import numpy as np

from worker.ml.contract import Params
from worker.ml.curves import forest, lssvm
from worker.ml.curves.curve import Curve
from worker.ml.curves.descriptors import describe
from worker.ml.curves.intervals import interval_quantiles
from worker.ml.curves.method import Arrays, Attempt, fit_scaling, scaled
from worker.ml.curves.random_kernels import draw_biases, draw_rivals, kernel_features
from worker.ml.curves.resample import excursion, standardised, stretch

EVEN, FOCUS, LONGEST = 128, 64, 640  # points in the stretched views, and at most in those at the curve's own rate
VIEW_WEIGHTS = np.array([0.7, 1.0, 0.5, 1.0, 0.7, 1.0, 0.7])  # in the order of `_views`
SPECTRUM_SHARE = 0.07
EXAMPLES = 100  # curves that lend their responses as biases
DESCRIPTOR_COPIES = 8  # in the trees, where they would otherwise be lost among the quantiles
SKETCH = 256


class Auto:
    prior: tuple[float, ...] = (6.0, 1.0, 3.0)
    preprocessing: tuple[str, ...] = (
        "Each curve is resampled in seven ways, keeping its peak.",
        "Heights, durations and rates are taken from the readings as they are.",
        "Features are standardised on the training curves.",
    )

    def prepare(self, curves: list[Curve]) -> Arrays:
        rng = np.random.default_rng(0)
        size = float(np.median([np.abs(curve.values).mean() for curve in curves])) or 1.0
        examples = [_views(curves[index], size) for index in rng.permutation(len(curves))[:EXAMPLES]]
        return {
            "size": np.array([size]),
            "biases": np.stack([draw_biases(list(view), rng) for view in zip(*examples, strict=True)]),
            "rivals": np.stack([draw_rivals(rng) for _ in VIEW_WEIGHTS]),
        }

    def encode(self, arrays: Arrays, curves: list[Curve]) -> Arrays:
        kernels, spectra, even, focus = [], [], [], []
        for curve in curves:
            views = _views(curve, arrays["size"][0])
            kernels.append(np.concatenate(list(map(kernel_features, views, arrays["biases"], arrays["rivals"]))))
            even.append(views[1])
            focus.append(views[2])
            spectra.append(_spectrum(views[3]))
        quantiles = np.hstack([interval_quantiles(np.array(even), 5), interval_quantiles(np.array(focus), 4)])
        descriptors = [describe(curve) for curve in curves]
        parts = {"kernels": kernels, "spectra": spectra, "descriptors": descriptors, "quantiles": quantiles}
        return {name: np.asarray(rows, np.float32) for name, rows in parts.items()}

    def fit(self, inputs: Arrays, targets: np.ndarray, attempt: Attempt) -> Arrays:
        params = attempt.params
        arrays: Arrays = {}
        for name in ("kernels", "spectra", "descriptors"):
            arrays |= fit_scaling(name, inputs[name])
        joined, descriptors = _weighted(arrays, params, inputs)
        alpha, arrays["intercept"] = lssvm.multipliers(joined @ joined.T, targets, params["gamma"])
        arrays["weights"] = joined.T @ alpha.astype(np.float32)
        arrays |= lssvm.fit_rbf(descriptors, targets, params["kernel_width"], 100)
        trees = max(round(params["trees"] * attempt.effort), 20)
        return arrays | forest.grow(_for_trees(inputs), targets, trees, params["tried"], attempt.seed)

    def judge(self, arrays: Arrays, params: Params, inputs: Arrays) -> tuple[np.ndarray, np.ndarray]:
        joined, descriptors = _weighted(arrays, params, inputs)
        voices = [
            joined @ arrays["weights"] + arrays["intercept"],
            lssvm.decide(arrays, descriptors, params["kernel_width"]),
            forest.votes(arrays, _for_trees(inputs), len(arrays["intercept"])),
        ]
        return np.stack(voices, axis=-1), np.hstack([_sketch(joined), descriptors])


def _views(curve: Curve, size: float) -> list[np.ndarray]:
    """Stretched views line up whole curves; those at the curve's own rate keep its frequencies and fine detail."""
    even, own_rate = stretch(curve, EVEN), stretch(curve, int(np.clip(len(curve), 8, LONGEST)))
    shape = standardised(own_rate)
    return [
        standardised(even),
        np.arcsinh(even / size),
        standardised(stretch(excursion(curve), FOCUS)),
        shape,
        np.diff(shape),
        np.arcsinh(100 * own_rate / size),  # ratios, so that a dip to zero shows beside a peak
        np.arcsinh(30 * (shape - np.median(shape))),  # small movements about the usual level
    ]


def _spectrum(shape: np.ndarray) -> np.ndarray:
    amplitudes = np.abs(np.fft.rfft(shape * np.hanning(len(shape)), 1024))[:512]
    return np.log(amplitudes.reshape(-1, 4).mean(1) / np.sqrt(len(shape)) + 1e-3)


def _weighted(arrays: Arrays, params: Params, inputs: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """All features, each group scaled to its share of a unit length; and the descriptors alone, at unit length."""
    kernels, spectra, descriptors = (
        scaled(arrays, name, inputs[name]) for name in ("kernels", "spectra", "descriptors")
    )
    share = params["descriptor_share"]
    weights = np.repeat(VIEW_WEIGHTS, kernels.shape[1] // len(VIEW_WEIGHTS))
    kernels *= np.sqrt(weights / weights.sum() * (1 - share - SPECTRUM_SHARE)).astype(np.float32)
    spectra *= (SPECTRUM_SHARE / spectra.shape[1]) ** 0.5
    descriptors /= descriptors.shape[1] ** 0.5
    return np.hstack([kernels, spectra, descriptors * share**0.5]), descriptors


def _for_trees(inputs: Arrays) -> np.ndarray:
    return np.hstack([np.tile(inputs["descriptors"], DESCRIPTOR_COPIES), inputs["quantiles"]])


def _sketch(features: np.ndarray) -> np.ndarray:
    """A count sketch: sums with random signs keep distances in far fewer numbers."""
    used = features.shape[1] // SKETCH * SKETCH
    # RandomState's stream is frozen, so stored models embed alike under any later NumPy.
    signs = np.random.RandomState(0).choice(np.array([-1, 1], np.float32), used).reshape(-1, SKETCH)
    return np.einsum("nrk,rk->nk", features[:, :used].reshape(len(features), -1, SKETCH), signs)
