import json
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.training.catalogue.entries import Setting
from worker.ml.tuning.space import Space

RATE = Setting("rate", "Rate", 0.003, "log", 1e-4, 0.1)
WIDTH = Setting("width", "Width", 32, "log-integer", 16, 128, multiple_of="heads")
HEADS = Setting("heads", "Heads", 4, "integer", 1, 12)
SPACE = Space(
    [
        RATE,
        WIDTH,
        HEADS,
        Setting("dropout", "Dropout", 0.1, "linear", 0, 0.5),
        Setting("kernel", "Kernel", 3, "choice", choices=(3, 5, 7)),
    ]
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-0.01, 1.01), min_size=5, max_size=5))
def test_every_point_is_a_legal_configuration(point):
    params = SPACE.decode(np.array(point))
    assert params["width"] % params["heads"] == 0
    assert params["kernel"] in (3, 5, 7)
    for setting in SPACE.dimensions[:4]:
        assert setting.low <= params[setting.name] <= setting.high
    assert SPACE.key(json.loads(json.dumps(params, sort_keys=True))) == SPACE.key(params)


def test_the_defaults_survive_encoding():
    assert SPACE.decode(SPACE.encode(SPACE.defaults)) == SPACE.defaults


def test_each_integer_and_each_decade_gets_its_share():
    drawn = [Space([HEADS, RATE]).decode(np.array([at, at])) for at in np.linspace(0, 1, 1200)]
    assert np.bincount([params["heads"] for params in drawn])[1:].min() >= 70
    assert 0.28 < np.mean([params["rate"] < 1e-3 for params in drawn]) < 0.38


def test_a_range_narrowed_to_one_value_gives_that_value():
    space = Space([replace(RATE, low=0.01, high=0.01), replace(HEADS, low=7, high=7)])
    assert all(space.decode(np.array([at, at])) == {"rate": 0.01, "heads": 7} for at in (0, 0.5, 1))


def test_a_listed_width_is_one_that_the_heads_divide():
    width = Setting("width", "Width", 32, "choice", choices=(32, 48, 512), multiple_of="heads")
    assert Space([width, replace(HEADS, low=6, high=6)]).decode(np.array([1, 0.5])) == {"width": 48, "heads": 6}
