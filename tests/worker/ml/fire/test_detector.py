import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fire_pictures import public_pictures
from minesafety.refusal import Refusal
from worker.ml.contract import Score
from worker.ml.fire.boxes import flames_in
from worker.ml.fire.detector import SHIPPED, Detector, shipped_model
from worker.ml.fire.problem import alarm_threshold, detected, is_an_improvement
from worker.ml.fire.scoring import Results


@pytest.fixture(scope="module")
def detector():
    return Detector(shipped_model())


def test_the_shipped_weights_are_small():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 10e6


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (1080, 1920), (333, 77)])
@pytest.mark.parametrize("shade", [0, 255])
def test_a_blank_picture_of_any_shape_has_no_flame(detector, shape, shade):
    assert detector.detect(np.full((*shape, 3), shade, np.uint8), detector.threshold).shape == (0, 5)


def test_a_damaged_model_is_refused():
    with pytest.raises(Refusal, match="damaged"):
        Detector(shipped_model()[:100_000])


def test_our_scores_of_real_pictures_are_the_independent_scorers(detector, shared, tmp_path):
    pictures = public_pictures(shared / "data", "val")[::15]
    results, rows = detected(detector, pictures), []
    for number, (found, true) in enumerate(zip(results.found, results.true, strict=True)):
        np.savetxt(tmp_path / f"{number}.txt", np.c_[np.zeros(len(true)), true])
        rows += [(number, *box) for box in found]
    table = pd.DataFrame(rows, columns=["file", "score", "x", "y", "width", "height"])
    theirs = runpy.run_path(shared / "bench" / "score_fire.py")["score"](table, tmp_path)
    assert results.average_precision() == pytest.approx(theirs["map50"], abs=1e-3)
    assert results.share_above(results.false_alarm_score()) == theirs["fires_seen_at_2_percent_false"]
    assert theirs["map50"] > 0.4


def test_boxes_on_one_flame_merge_and_another_flame_is_kept():
    outputs = np.array([[2, 50, 50, 20, 20], [2, 52, 50, 20, 20], [0, 150, 50, 20, 20], [-9, 10, 10, 5, 5]], np.float32)
    expected = [[0.881, 0.255, 0.5, 0.1, 0.2], [0.5, 0.75, 0.5, 0.1, 0.2]]
    np.testing.assert_allclose(flames_in(outputs, (200, 100), 0.1), expected, atol=1e-3)


@given(st.lists(st.tuples(st.floats(-99, 99), *[st.floats(-50, 400)] * 2, *[st.floats(0, 900)] * 2), max_size=30))
def test_flames_lie_inside_the_picture_best_first(cells):
    found = flames_in(np.array(cells, np.float32).reshape(-1, 5), (320, 180), 0.01)
    assert (np.diff(found[:, 0]) <= 0).all()
    assert (abs(found[:, 1:3] - 0.5) + found[:, 3:] / 2 <= 0.5 + 1e-5).all()


def test_small_flames_are_scored_apart_from_large_ones():
    small, large = [0.2, 0.2, 0.05, 0.05], [0.7, 0.7, 0.4, 0.4]
    results = Results([np.array([[0.9, 0.5, 0.5, 0.3, 0.3], [0.8, *small]])], [np.array([small, large])])
    assert (results.average_precision(), results.average_precision(largest=0.01)) == (0.25, 1)


def test_a_few_quiet_pictures_do_not_lower_the_threshold():
    def quiet(count):
        return Results([np.array([[0.25, 0.5, 0.5, 0.1, 0.1]])] * count, [np.zeros((0, 4))] * count)

    assert (alarm_threshold(quiet(5), 0.4), alarm_threshold(quiet(60), 0.4)) == (0.4, 0.25)


@pytest.mark.parametrize(
    ("boxes", "seen", "false", "expected"),
    [(0.7, 0.8, 0.1, True), (0.59, 0.8, 0, True), (0.7, 0.8, 0.3, False), (0.7, 0.5, 0, False), (0.6, 0.8, 0.1, False)],
)
def test_a_new_detector_must_give_up_nothing(boxes, seen, false, expected):
    scores = [Score("", boxes, 0.6, "", False), Score("", seen, 0.8, "", False), Score("", false, 0.1, "", True)]
    assert is_an_improvement(scores) == expected
