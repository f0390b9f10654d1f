from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minesafety.fusion import ahp
from minesafety.fusion.evidence import Evidence, membership
from minesafety.fusion.rule import CO, DEFAULT, HEAT, PAPER, SMOKE, SOURCES, VIDEO, Rule, paper_matrices
from minesafety.fusion.scoring import Judgment, first_threshold, fused_score, smoothed
from minesafety.refusal import Refusal


def said(strength, alone=False, over=False, alive=True, ticks=1):
    return Evidence(*(np.full(ticks, value) for value in (float(strength), strength * alone, over, alive)))


def test_the_papers_matrices_give_its_weights():
    found = {case: ahp.priorities(matrix) for case, matrix in paper_matrices().items()}
    assert found["all"].weights == pytest.approx([0.731, 0.141, 0.081, 0.047], abs=5e-4)
    assert found["sensors"].weights == pytest.approx([7 / 9, 1 / 9, 1 / 9])
    assert found["gases"].weights == pytest.approx([2 / 3, 1 / 3])
    assert found["all"].consistency_ratio == pytest.approx(0.115, abs=1e-3)
    assert [one.is_consistent for one in found.values()] == [False, True, True]


@given(st.lists(st.floats(1, 9), min_size=2, max_size=4))
def test_consistent_judgments_give_back_their_weights(weights):
    found = ahp.priorities(ahp.checked(np.divide.outer(weights, weights).tolist(), len(weights)))
    assert found.weights == pytest.approx(np.divide(weights, sum(weights))) and found.consistency_ratio < 1e-6


@pytest.mark.parametrize(
    "matrix", [[[1, 2], [2, 1]], [[1, 0], [0, 1]], [[1, 20], [0.05, 1]], [[1]], "x", [[1, None], [1]]]
)
def test_a_matrix_that_is_not_one_is_refused(matrix):
    with pytest.raises(Refusal):
        ahp.checked(matrix, 2)


def test_the_membership_and_the_average_follow_equations_8_and_11():
    assert membership(np.array([20, 24, 30]), 24, 6) == pytest.approx([0, 0, 1 - 1 / np.e])
    assert smoothed(np.array([1.0, 0.0]), 0.5) == pytest.approx([0.5, 0.65, 0.455])
    assert first_threshold(Rule(PAPER)) == pytest.approx(0.85, abs=0.01)


@pytest.mark.parametrize(
    "abnormal",
    [set(np.compress(mask, SOURCES)) for mask in product([0, 1], repeat=4)],
    ids=lambda sources: "+".join(sorted(sources)),
)
def test_all_sixteen_combinations(abnormal):
    def fires(rule, over):
        evidence = {one: said(one in abnormal, one == VIDEO, over and one in abnormal, ticks=9) for one in SOURCES}
        return bool(Judgment.of(np.arange(9), evidence, Rule(rule)).spells())

    assert fires(PAPER, True) == fires(DEFAULT, True) == (VIDEO in abnormal or len(abnormal) > 1)
    assert fires(DEFAULT, False) == (VIDEO in abnormal or (HEAT in abnormal and len(abnormal) > 1))
    if abnormal:
        shares = Rule().shares(dict.fromkeys(abnormal, 1.0))
        assert shares.keys() == abnormal and sum(shares.values()) == pytest.approx(1)


SAYINGS = st.tuples(st.sampled_from([0, 0.2, 0.6, 1]), st.booleans(), st.booleans())


@given(st.sampled_from([DEFAULT, PAPER]), st.tuples(*[SAYINGS] * 4), st.sampled_from(SOURCES))
def test_neither_a_dead_input_nor_one_more_sign_lowers_the_score(rule, sayings, source):
    def score(**changes):
        return fused_score(
            {one: said(*words) for one, words in zip(SOURCES, sayings, strict=True)} | changes, Rule(rule)
        )

    words = sayings[SOURCES.index(source)]
    assert score(**{source: said(*words, alive=False)}) >= score() >= score(**{source: said(0)})


def test_the_threshold_neither_overtakes_a_steady_fire_nor_sinks_in_a_quiet_mine():
    for rule in (DEFAULT, PAPER):
        strength = np.r_[np.zeros(500), np.ones(500)]
        evidence = {VIDEO: Evidence(strength, strength, strength > 0, np.ones(1000, bool))}
        [spell] = Judgment.of(np.arange(1000), evidence, Rule(rule)).spells()
        assert (spell.start, spell.last) == (500, 999)


def test_edited_judgments_change_the_decision():
    evidence = {HEAT: said(0.3, ticks=9), SMOKE: said(0.9, ticks=9), CO: said(0, ticks=9)}
    smoke_first = Rule(matrices=paper_matrices() | {"sensors": ahp.reciprocal(3, [1 / 5, 1, 5])})
    assert not Judgment.of(np.arange(9), evidence, Rule()).spells()
    assert Judgment.of(np.arange(9), evidence, smoke_first).spells()
