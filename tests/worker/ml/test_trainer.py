import numpy as np
import pytest
import torch
from torch import nn

from worker.ml import trainer

X = np.random.default_rng(0).normal(size=(256, 3)).astype("float32")
Y = X @ np.array([[1], [-2], [0.5]], dtype="float32")


def squared_error(network, x, y):
    return ((network(x) - y) ** 2).mean()


def fit(validation, schedule, y=Y):
    torch.manual_seed(0)
    network, seen = nn.Linear(3, 1), []
    loss = trainer.train(network, squared_error, (X, y), validation, schedule, lambda *epoch: seen.append(epoch))
    return network, loss, seen


def test_it_learns_and_reports_each_epoch():
    network, loss, seen = fit((X, Y), trainer.Schedule(20, 32, 0.1))
    assert loss < 1e-3
    assert seen[0][0] == 1 / 20
    assert trainer.predict(network, X) == pytest.approx(Y, abs=0.1)


def test_it_stops_early_and_keeps_the_best_epoch():
    network, loss, seen = fit((X, -Y), trainer.Schedule(50, 32, 0.1, patience=2))
    assert len(seen) == 3
    assert np.mean((trainer.predict(network, X) + Y) ** 2) == pytest.approx(loss) == seen[0][2]


def test_without_validation_every_epoch_runs():
    assert len(fit((), trainer.Schedule(4))[2]) == 4


def test_a_diverging_fit_raises():
    with pytest.raises(trainer.Diverged):
        fit((X, Y), trainer.Schedule(2), y=Y * np.inf)


def test_weights_survive_as_arrays():
    network, other = nn.Linear(3, 1), nn.Linear(3, 1)
    trainer.load_weights(other, trainer.weights_of(network, "a."), "a.")
    assert np.array_equal(trainer.predict(network, X), trainer.predict(other, X))
