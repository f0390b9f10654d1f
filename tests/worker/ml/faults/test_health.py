import json

import numpy as np
import pytest
from scipy.signal import lfilter

from minesafety.refusal import Refusal
from worker.ml.faults import health

CHANNELS = ("current", "flow", "heat", "volts", "spare", "state")


def fan(steps, seed):
    """A wandering load moves the first three together. One sensor is never heard, and one never moves."""
    rng = np.random.default_rng(seed)
    load = lfilter([0.44], [1, -0.9], rng.normal(0, 1, (steps, 1)), axis=0)
    return (
        np.array([100, 60, 50, 660, np.nan, 1])
        + load * [8, 6, 5, 0, 0, 0]
        + rng.normal(0, 1, (steps, 6)) * [1, 1, 1, 1, 1, 0]
    )


@pytest.fixture(scope="module")
def normal():
    return health.Normal.from_state(json.loads(json.dumps(health.fit_normal(fan(600, 0)).state(), allow_nan=False)))


def test_healthy_running_stays_well_inside(normal):
    assert normal.judge(fan(3000, 1)).score.min() > 75


@pytest.mark.parametrize("dead", [[], [1]])
def test_heat_that_the_load_does_not_explain_is_seen_and_named(normal, dead):
    signals = fan(500, 2)
    signals[200:, 2] += 10  # two standard deviations of its usual range
    signals[100:, dead] = np.nan
    judged = normal.judge(signals)
    assert judged.ratio[:200].max() < 1 < judged.ratio[-1]
    # With only two sensors left to disagree, either may be the one at fault.
    assert "heat" in [each.name for each in judged.drivers(CHANNELS)[: 1 + len(dead)]]


def test_a_step_is_seen_within_a_few_readings_and_the_score_recovers(normal):
    signals = fan(400, 3)
    signals[200:260, 3] -= 12
    judged = normal.judge(signals)
    assert judged.score[205] < 50 < judged.score[310]
    assert judged.drivers(CHANNELS, 250)[0].shift < -8


def test_stopped_time_is_neither_learnt_nor_scored():
    signals, running = fan(900, 4), np.arange(900) % 100 < 70
    signals[~running, :2] = 0
    assert np.array_equal(signals[:, 0] > health.stop_level(signals[:, 0]), running)
    score = health.fit_normal(signals[:600], running[:600]).judge(signals, running).score
    assert np.isnan(score[~running]).all()
    assert score[running].min() > 75


def test_silence_has_no_score_and_the_look_back_is_enough(normal):
    signals = fan(500, 5)
    signals[300:, 2] += 8
    assert normal.judge(signals[-health.LOOK_BACK :]).ratio[-1] == pytest.approx(normal.judge(signals).ratio[-1])
    signals[-1] = np.nan
    assert np.isnan(normal.judge(signals).score[-1])


def test_too_little_running_is_refused():
    with pytest.raises(Refusal, match="needs 60 steps of running, and there are 30"):
        health.fit_normal(fan(30, 0))
