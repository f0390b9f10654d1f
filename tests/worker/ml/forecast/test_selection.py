import numpy as np

from minesafety.epoch import MINUTE
from worker.ml.forecast.grid import Grid
from worker.ml.forecast.selection import choose_layout


def test_a_recorded_neighbour_is_read_though_it_has_not_yet_moved_with_the_target():
    values = np.random.default_rng(0).normal(0.4, 0.05, (3, 600)).astype(np.float32)
    about = (["A", "B", "C"], np.ones(3, bool), MINUTE * np.arange(600), MINUTE, "UTC", values, values)
    assert choose_layout(Grid(*about), np.array([0]))[0].channels.tolist() == [[0]]
    assert choose_layout(Grid(*about, {"A": ["C"]}), np.array([0]))[0].channels.tolist() == [[0, 2]]
