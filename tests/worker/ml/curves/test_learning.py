import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.ml.curves.classifier import Opinions
from worker.ml.curves.curve import SENSOR_CAUSES
from worker.ml.curves.learning import taught
from worker.ml.curves.queue import clusters, informative_order
from worker.ml.curves.verdicts import Evidence, guarded, plain_verdict, with_airflow

CLASSES = ["roof_collapse", "sensor_impact", "irregular_calibration"]


def opinions(places, chances, strangeness=0.0):
    places = np.array(places, float)[:, None]
    return Opinions(CLASSES, np.broadcast_to(chances, (len(places), 3)), places, np.full(len(places), strangeness))


def test_a_label_changes_its_look_alikes_and_leaves_the_rest():
    revised = taught(opinions([0.1, 3], [0.9, 0.05, 0.05], 2), opinions([0], [0.9, 0.05, 0.05]), ["blasting"], 1)
    assert [revised.classes[best] for best in revised.chances.argmax(1)] == ["blasting", "roof_collapse"]
    assert (revised.strangeness > 1).tolist() == [False, True]


def test_a_correction_spares_the_classes_that_it_says_nothing_about():
    revised = taught(opinions([1], [0, 0, 1.0]), opinions([0], [0.5, 0.5, 0]), ["roof_collapse"], 1)
    assert revised.chances[0, 2] > 0.97


def test_a_fall_in_the_air_speaks_for_a_fan_stop():
    verdict = with_airflow(plain_verdict(CLASSES, np.array([1.0, 0, 0]), 0), ["fell"])
    assert (verdict.label, verdict.chances["roof_collapse"]) == ("local_wind_stoppage", pytest.approx(0.4))


def test_the_queue_puts_doubt_first_and_does_not_ask_the_same_thing_twice():
    chances = [[1, 0, 0]] + [[0.5, 0.5, 0]] * 5
    first, second = informative_order(opinions([9, 0, 0.01, 0.02, 4, 4.01], chances), np.zeros((0, 1)), 2)
    assert first in (1, 2, 3)
    assert second in (4, 5)


def test_clusters_hold_look_alikes_with_one_suggestion():
    assert clusters(np.array([[0], [5], [0.1], [0.2]]), ["a", "a", "a", "b"]).tolist() == [0, 1, 0, 3]


@given(st.lists(st.floats(1e-6, 1), min_size=3, max_size=3), st.floats(0, 3), st.booleans(), st.booleans())
def test_the_sensor_is_blamed_only_when_sure_and_unconfirmed_and_settled(weights, strangeness, confirmed, settled):
    chances = np.array(weights) / sum(weights)
    verdict = guarded(plain_verdict(CLASSES, chances, strangeness), SENSOR_CAUSES, Evidence(confirmed, settled))
    assert 0 <= verdict.chance <= 1 + 1e-9
    if confirmed or not settled or chances[0] > 0.1:
        assert verdict.label not in SENSOR_CAUSES


@pytest.mark.parametrize(("on_a_round", "label"), [(False, "unknown"), (True, "sensor_impact")])
def test_a_possible_tail_needs_a_calibration_round_to_excuse_it(on_a_round, label):
    verdict = plain_verdict(CLASSES, np.array([0.01, 0.99, 0]), 0.3)
    assert guarded(verdict, SENSOR_CAUSES, Evidence(False, True, on_a_round, may_hide_a_tail=True)).label == label


def test_a_clear_fault_is_put_down_to_the_sensor():
    verdict = guarded(plain_verdict(CLASSES, np.array([0.05, 0.55, 0.4]), 0.3), SENSOR_CAUSES, Evidence(False, True))
    assert (verdict.label, verdict.chance) == ("sensor_impact", pytest.approx(0.55))
