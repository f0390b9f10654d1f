"""The paper's two statistical comparisons: an LSSVM and an SVM on the seven statistics alone."""

import numpy as np

from worker.ml.contract import Params
from worker.ml.curves import lssvm
from worker.ml.curves.curve import Curve
from worker.ml.curves.method import Arrays, Attempt, fit_scaling, scaled
from worker.ml.curves.statistics import compressed, seven_statistics


class Lssvm:
    prior: tuple[float, ...] = (7.0,)
    preprocessing: tuple[str, ...] = ("The seven statistics are taken before any resampling, and standardised.",)

    def prepare(self, curves: list[Curve]) -> Arrays:
        return {}

    def encode(self, arrays: Arrays, curves: list[Curve]) -> Arrays:
        return {"statistics": compressed(np.array([seven_statistics(curve) for curve in curves]))}

    def fit(self, inputs: Arrays, targets: np.ndarray, attempt: Attempt) -> Arrays:
        arrays = fit_scaling("statistics", inputs["statistics"])
        return arrays | self.fit_machine(scaled(arrays, "statistics", inputs["statistics"]), targets, attempt.params)

    def fit_machine(self, features: np.ndarray, targets: np.ndarray, params: Params) -> Arrays:
        return lssvm.fit_rbf(features, targets, params["kernel_width"], params["gamma"])

    def judge(self, arrays: Arrays, params: Params, inputs: Arrays) -> tuple[np.ndarray, np.ndarray]:
        features = scaled(arrays, "statistics", inputs["statistics"])
        return lssvm.decide(arrays, features, params["kernel_width"])[..., None], features


class Svm(Lssvm):
    """The same kernel expansion, with multipliers from the hinge loss."""

    prior = (2.0,)

    def fit_machine(self, features: np.ndarray, targets: np.ndarray, params: Params) -> Arrays:
        from sklearn.svm import SVC

        kernel = lssvm.rbf(features, features, params["kernel_width"])
        alpha, intercept = np.zeros(targets.shape), np.full(targets.shape[1], -1.0)
        for index in np.flatnonzero(targets.any(0)):
            fitted = SVC(C=params["gamma"], kernel="precomputed").fit(kernel, targets[:, index])
            alpha[fitted.support_, index], intercept[index] = fitted.dual_coef_[0], fitted.intercept_[0]
        return lssvm.machine(features, alpha, intercept)
