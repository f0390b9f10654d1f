import numpy as np
import pytest

from minesafety.refusal import Refusal
from tests.worker.ml.faults.fleets import CHANNELS, reloaded, specimen, trained
from worker.ml.faults.data import NORMAL, Machine
from worker.ml.faults.problem import FaultProblem


def table(count, seed, shift):
    rng = np.random.default_rng(seed)
    faulty = rng.random(count) < 0.15
    rows = rng.normal(0, 1, (count, 4)) + faulty[:, None] * [0, 0, shift, 0]
    return [specimen("leak" if each else NORMAL, row) for each, row in zip(faulty, rows, strict=True)]


def test_a_table_gives_calibrated_chances_of_a_rare_fault():
    fitted, unseen = trained(table(400, 0, shift=2.5), "auto"), table(600, 1, shift=2.5)
    said = reloaded(fitted).assess(unseen)
    risk, faulty = np.array([each.risk for each in said]), np.array([each.labels[0] == "leak" for each in unseen])
    assert fitted.beats_baseline
    assert risk.mean() == pytest.approx(faulty.mean(), abs=0.05)
    assert faulty[risk > 0.5].mean() == pytest.approx(risk[risk > 0.5].mean(), abs=0.15)
    assert said[risk.argmax()].drivers[0].name == "heat"
    assert said[0].remaining_life is None
    assert 0.9 < reloaded(fitted).assess([specimen("leak", [0, 0, 500, 0])])[0].risk < 0.995


def test_labels_that_follow_nothing_are_no_better_than_chance():
    assert not trained(table(300, 0, shift=0), "auto").details["better_than_chance"]


def test_one_labelled_series_is_cut_by_time_and_says_so():
    labels = np.repeat([NORMAL, "leak", "", NORMAL, "blip"], [150, 100, 10, 60, 1])
    signals = np.random.default_rng(0).normal(0, 1, (len(labels), 4)) + 4 * (labels == "leak")[:, None] * [0, 1, 0, 0]
    machine = Machine("pump", CHANNELS, signals, np.arange(len(labels)), labels=labels)
    fitted = trained([machine])
    assert "cut by time" in fitted.details["split"]
    assert "fewer than 3 examples: blip" in fitted.details["split"]
    assert [next(iter(each.faults)) for each in reloaded(fitted).trend(machine, [100, 200])] == [NORMAL, "leak"]


def test_groups_never_cross_a_split_even_when_sorted_by_label():
    rows = [specimen("ab"[index // 20], [index], group=str(index // 4)) for index in range(40)]
    parts = np.concatenate(FaultProblem(rows).syllabus.parts).reshape(10, 4)
    assert (parts == parts[:, :1]).all()
    assert len(set(parts[:5, 0])) == len(set(parts[5:, 0])) == 5


def test_one_label_is_refused():
    with pytest.raises(Refusal, match="normal has 9"):
        FaultProblem([specimen(NORMAL, [index]) for index in range(9)])
