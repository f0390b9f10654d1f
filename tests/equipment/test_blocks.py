"""A life kept in blocks is scored as the whole of it would be."""

from dataclasses import replace

import numpy as np
import pytest

from apps.equipment.memory import Past
from apps.training.catalogue.faults import TREES
from worker.ml.faults.data import Machine
from worker.ml.faults.problem import FaultProblem
from worker.tasks.faults_blocks import FleetPredictor

CHANNELS = ("current", "vibration")


def life(steps, seed):
    """It steps between two speeds, which moves its vibration more than wear does."""
    rng = np.random.default_rng(seed)
    fast, wear = rng.integers(0, 2, steps), np.linspace(0, 1, steps) ** 3
    signals = np.column_stack([rng.normal(50 + 50 * fast, 1), rng.normal(2 + 4 * fast + wear, 0.1)])
    return Machine(str(seed), CHANNELS, signals.astype("f4"), np.arange(1.0, steps + 1), failed=True)


@pytest.mark.parametrize(("usual", "steps", "share"), [(100, 3000, 1e-4), (1500, 1300, 0.03)])
def test_blocks_stay_few_and_give_the_same_life(usual, steps, share):
    problem = FaultProblem([life(usual + 9 * seed, seed) for seed in range(4)])
    params = {setting.name: setting.default for setting in TREES} | {"rounds": 40}
    predictor = FleetPredictor(problem.fit("trees", params, 0, lambda *_: None))
    whole, past = life(steps, 9), Past(np.empty((0, 2), "f4"))
    for part in np.array_split(np.arange(steps), 7):
        past.cycle_times, past.cycle_values = (
            np.r_[past.cycle_times, part],
            np.r_[past.cycle_values, whole.signals[part]],
        )
        times, folded = predictor.fold(past, CHANNELS)
        past, age = Past.from_bytes(past.to_bytes()), part[-1] + 1
        (wanted,) = predictor.assess([replace(whole, signals=whole.signals[:age], ages=whole.ages[:age])])
        (said,) = predictor.of_blocks.assess([folded])
        assert said.remaining_life == pytest.approx(wanted.remaining_life, abs=share * predictor.cap)
        assert (times[-1], folded.ages[-1]) == (part[-1], age) and len(past.to_bytes()) < 10_000
