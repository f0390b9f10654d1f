import numpy as np
import pytest

from apps.training.catalogue.curves import TASK
from minesafety.refusal import Refusal
from worker.ml.contract import unwatched
from worker.ml.curves.calibration import calibration_error
from worker.ml.curves.classifier import judge
from worker.ml.curves.curve import GAS_CAUSES, SENSOR_CAUSES, Curve
from worker.ml.curves.episodes import LEAST_MARGIN, Span, cut
from worker.ml.curves.problem import CurveProblem
from worker.ml.curves.results import report
from worker.ml.curves.simulator import CAUSES, simulate, simulated_set
from worker.ml.curves.starter import starter_set
from worker.tasks.curves_starter import starter

DEFAULTS = {model.name: {setting.name: setting.default for setting in model.settings} for model in TASK.models}


def two_classes(count, seed):
    rng, labels = np.random.default_rng(seed), ["sensor_impact", "reverse_wind_drill"] * (count // 2)
    return [simulate(label, rng) for label in labels], labels


def named(said):
    return np.array(said.classes)[said.chances.argmax(1)]


@pytest.mark.parametrize("model", DEFAULTS)
def test_every_model_learns(model):
    fitted = CurveProblem(*two_classes(40, 0)).fit(model, DEFAULTS[model] | {"epochs": 12}, 0, unwatched)
    curves, labels = two_classes(30, 1)
    assert (named(judge(fitted, curves)) == labels).mean() >= 0.8


def test_trials_never_see_the_test_curves():
    curves, labels = simulated_set(42, 0)
    problem = CurveProblem(curves, labels)
    assert problem.testing.tolist() == [False] * 28 + [True] * 14
    spoilt = CurveProblem(curves[:28] + [Curve(each.times, 9 - each.values) for each in curves[28:]], labels)
    losses = {each.trial("auto", DEFAULTS["auto"], 0.2, 0, unwatched) for each in (problem, spoilt)}
    assert len(losses) == 1
    assert spoilt.fingerprint != problem.fingerprint


def test_too_few_examples_give_a_message():
    curves, labels = two_classes(12, 0)
    with pytest.raises(Refusal, match=r"two classes with 3 curves each.*sensor_impact has 2"):
        CurveProblem(curves[:4], labels[:4])
    fitted = CurveProblem(curves, [*labels[:-1], "blasting"]).fit("lssvm", DEFAULTS["lssvm"], 0, unwatched)
    assert "blasting" in fitted.state["classes"]
    assert "Too few examples of blasting" in fitted.details["warnings"][0]


def test_results_follow_equation_19_and_count_unknown_as_wrong():
    results = report(["a", "b"], np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 2]), np.arange(5) / 5, list("vwxyz"))
    assert results["confusion"] == [[2, 1, 0], [0, 1, 1]]
    figures = [results[name] for name in ("accuracy", "precision", "recall", "f1")]
    assert figures == pytest.approx([0.6, 0.75, (2 / 3 + 1 / 2) / 2, 0.65])
    assert [(case["key"], case["said"]) for case in results["wrong"]] == [("z", "unknown"), ("x", "b")]


def test_the_shipped_starter_still_fits_the_code_and_is_calibrated():
    curves, labels = starter_set(220, seed=7)
    said = judge(starter(), curves)
    right = named(said) == labels
    assert right.mean() > 0.85
    assert calibration_error(said.chances.max(1), right) < 0.07
    assert (said.strangeness > 1).mean() < 0.02


@pytest.mark.parametrize("interval", [1, 30, 300])
def test_the_starter_tells_gas_from_the_sensor_at_any_rate(interval):
    rng, labels, curves = np.random.default_rng(interval), [], []
    for label in list(CAUSES)[1:] * 6:
        curve = simulate(label, rng, interval, LEAST_MARGIN)
        over = curve.times[curve.values >= 0.8]
        if len(over):
            labels.append(label in GAS_CAUSES)
            curves.append(cut(curve, Span(over[0], over[-1])))
    assert (np.isin(named(judge(starter(), curves)), list(SENSOR_CAUSES)) != labels).mean() >= 0.85


def test_a_curve_like_nothing_seen_is_strange():
    times = 10.0 * np.arange(300)
    odd = [Curve(times, values) for values in (np.full(300, 2.0), -times / 1000, 50 + np.sin(times))]
    assert (judge(starter(), odd).strangeness > 1).all()
