import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kurtosis
from sklearn.ensemble import ExtraTreesClassifier

from apps.anomalies.points import thinned
from worker.ml.curves import forest, lssvm
from worker.ml.curves.classifier import judge
from worker.ml.curves.curve import Curve
from worker.ml.curves.resample import spline, stretch
from worker.ml.curves.statistics import seven_statistics
from worker.tasks.curves_starter import starter

readings = st.lists(st.tuples(st.floats(0.001, 1e4), st.floats(-1e6, 1e6)), min_size=1, max_size=400)
curves = readings.map(np.array).map(lambda rows: Curve(np.cumsum(rows[:, 0]), rows[:, 1]))


@given(curves)
def test_resampling_keeps_the_peak_and_never_overshoots(curve):
    for even in (spline(curve, 32), stretch(curve, 32), thinned(curve.times, curve.values, 16)[1]):
        assert even.max() == pytest.approx(curve.values.max())
        assert even.min() >= curve.values.min() - 1e-6


@given(curves)
def test_any_curve_gets_probabilities(curve):
    said = judge(starter(), [curve])
    assert said.chances.sum() == pytest.approx(1)
    assert np.isfinite(said.strangeness).all()


def test_the_seven_statistics_follow_equation_3():
    values = np.array([0.2, 0.3, 1.9, 0.8, 0.4, 0.3])
    steps = np.array([0.1, 1.6, 1.1, 0.4, 0.1])
    expected = [1.9, 0.65, values.std(ddof=1), kurtosis(values, fisher=False) * (5 / 6) ** 2]
    expected += [0.66, steps.std(ddof=1), kurtosis(steps, fisher=False) * (4 / 5) ** 2]
    assert seven_statistics(Curve(np.arange(6.0), values)) == pytest.approx(expected)


def test_a_flat_curve_has_no_kurtosis():
    assert seven_statistics(Curve(np.arange(7.0), np.full(7, 0.1))) == pytest.approx([0.1, 0.1, 0, 0, 0, 0, 0])


def test_the_lssvm_meets_its_optimality_conditions():
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(30, 4)), np.eye(3)[rng.integers(3, size=30)]
    machine = lssvm.fit_rbf(features, targets, width=1.5, gamma=10)
    assert machine["machine.alpha"].sum(0) == pytest.approx(0, abs=1e-9)
    assert machine["machine.alpha"] == pytest.approx(10 * (targets - lssvm.decide(machine, features, 1.5)))


def test_stored_trees_vote_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    features, unseen = rng.normal(size=(2, 80, 6)).astype(np.float32)
    labels = rng.choice([0, 2, 3], 80)
    theirs = ExtraTreesClassifier(15, criterion="entropy", max_features=3, random_state=1).fit(features, labels)
    ours = forest.votes(forest.grow(features, np.eye(4)[labels], 15, 3, 1), unseen, 4)
    assert ours[:, [0, 2, 3]] == pytest.approx(theirs.predict_proba(unseen))
