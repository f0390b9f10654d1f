import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.ml.curves.curve import Curve
from worker.ml.curves.episodes import Span, exceedances
from worker.ml.curves.neighbours import airflow_change, closest, may_hide_a_tail, on_a_round, witness
from worker.ml.curves.stuck import cell_means, stuck_spans


def minutes(values):
    return Curve(60.0 * np.arange(len(values)), np.array(values, float))


def level(at=0, shape=()):
    values = np.full(300, 0.2)
    values[at : at + len(shape)] += shape
    return minutes(values)


def cutting(hours=48, seed=0):
    waves = 0.35 + 0.2 * np.sin(np.arange(hours * 60) / 8)
    return waves + np.random.default_rng(seed).normal(0, 0.005, len(waves))


BLOCK, PULSE = [1.8, 1.8], 1.8 * np.exp(-np.arange(20) / 3)
SPAN = Span(150 * 60, 151 * 60)


@given(st.lists(st.floats(0, 2), max_size=200), st.integers(0, 200))
def test_every_reading_over_the_threshold_lies_in_exactly_one_episode(values, at):
    curve, taken = minutes(values), Span(60 * at, 60 * at + 180)
    spans = [*exceedances(curve, 1.0, [taken]), taken]
    for time in curve.times[curve.values >= 1]:
        assert sum(span.start <= time <= span.end for span in spans) == 1


def test_pulses_and_hovering_make_one_episode():
    assert len(exceedances(minutes([1.2] + [0.1] * 5 + [1.2] + [0.9] * 30 + [1.0] + [0.1] * 30 + [1.5]), 1.0)) == 2


@pytest.mark.parametrize(
    ("own", "other", "confirms"),
    [
        (PULSE, level(156, 0.3 * PULSE), True),
        (PULSE, level(160, BLOCK), True),  # ours has a tail, so it is no calibration round
        (BLOCK, level(151, BLOCK), True),  # nobody tests two sensors at once
        (BLOCK, level(157, 0.2 * np.array(BLOCK)), True),  # diluted, as gas would be
        (BLOCK, level(157, BLOCK), True),  # a slug of gas passing on
        (BLOCK, level(), False),
        (BLOCK, level(140, [-0.2]), False),  # zero air
    ],
)
def test_what_a_neighbour_confirms(own, other, confirms):
    assert witness(level(150, own), SPAN, other).confirms == confirms


@pytest.mark.parametrize(
    ("others", "is_round"),
    [
        ([level(157, BLOCK), level(60, BLOCK)], True),
        ([level(157, BLOCK), level()], False),
        ([level(157, BLOCK), level(165, BLOCK)], False),  # as fast as gas travels
        ([level(157, BLOCK), level(60, PULSE)], False),
        ([level(70, [*BLOCK, *[0] * 85, *BLOCK]), level(60, BLOCK)], False),  # it has been tested already
    ],
)
def test_a_calibration_round_takes_three_sensors_and_a_long_walk(others, is_round):
    assert on_a_round(level(150, BLOCK), SPAN, others) == is_round
    assert witness(level(150, BLOCK), SPAN, others[0], is_round).confirms != is_round


@pytest.mark.parametrize(("after", "step", "may"), [(0.2, 120, True), (0, 120, False), (0.2, 30, False)])
def test_a_coarse_rate_may_hide_a_tail(after, step, may):
    curve = Curve(step * np.arange(300.0), level(150, [*BLOCK, after]).values)
    assert may_hide_a_tail(curve, Span(150 * step, 151 * step)) == may


def test_a_silent_neighbour_is_no_witness():
    assert witness(level(150, BLOCK), SPAN, minutes([0.2] * 10)) is None


@pytest.mark.parametrize(("speeds", "change"), [([-1] * 30, "reversed"), ([0.1] * 30, "fell"), ([0] + [2] * 29, "")])
def test_airflow(speeds, change):
    assert airflow_change(minutes([2] * 135 + speeds), SPAN) == change


def test_air_that_reversed_only_as_the_gas_came():
    assert airflow_change(minutes([2] * 150 + [-1] * 30), Span(150 * 60, 153 * 60)) == "reversed"


def test_neighbours_are_those_that_move_alike():
    noise = [minutes(np.random.default_rng(seed).random(2880)) for seed in range(10)]
    assert closest([minutes(cutting()), *noise, minutes(cutting(seed=1))])[0][0] == 11


@pytest.mark.parametrize(("hours", "noise"), [(1.5, 0), (4, 0.004)], ids=["frozen", "covered"])
def test_a_sensor_that_stays_flat_while_its_neighbours_move(hours, noise):
    own, count = cutting(), int(hours * 60)
    own[1800 : 1800 + count] = np.random.default_rng(1).normal(0.05, noise, count)
    (span,) = stuck_spans(cell_means(minutes(own)), [cell_means(minutes(cutting(seed=seed))) for seed in (1, 2)])
    assert (span.start / 60, span.end / 60) == pytest.approx((1800, 1800 + count), abs=10)


def shifts():
    """Three days of cutting in spells, with quiet nights, as at a real face."""
    at = np.arange(72 * 60)
    return 0.1 + (at % 1440 < 840) * (at % 180 < 70) * 0.3 * np.sin(np.pi * (at % 180) / 70)


def test_a_cover_is_found_though_the_neighbours_move_in_spells_and_the_sensor_rests_at_night():
    own = shifts()
    own[1620:1920] = 0.04
    (span,) = stuck_spans(cell_means(minutes(own)), [cell_means(minutes(shifts()))] * 2)
    assert (span.start / 60, span.end / 60) == pytest.approx((1620, 1920), abs=10)


@pytest.mark.parametrize(("resting", "found"), [(0.2, 0), (0.05, 1)], ids=["standing", "both covered"])
def test_a_district_that_stands_while_another_works_is_not_stuck(resting, found):
    at = np.arange(72 * 60)
    heading, longwall = (0.2 + 0.3 * np.sin(np.pi * at / period) ** 2 for period in (70, 50))
    heading[1400:1610] = np.random.default_rng(1).normal(resting, 0.002, 210)
    own, twin, other = (cell_means(minutes(values)) for values in (heading, heading, longwall))
    assert len(stuck_spans(own, [twin, other, other])) == found


def test_one_burst_downwind_does_not_make_a_calm_sensor_stuck():
    own, downwind = shifts() + 0.01 * np.sin(np.arange(72 * 60) / 50), shifts()
    downwind[1100:1160] += 2 * np.exp(-np.arange(60) / 15)
    assert stuck_spans(cell_means(minutes(own)), [cell_means(minutes(downwind))] * 2) == []


def test_a_quiet_shift_and_an_intake_are_not_stuck():
    idle = cutting()
    idle[1000:1600] = 0.1
    working = [cell_means(minutes(idle))] * 2
    for own in (idle, np.zeros(2880), np.round(0.1 * idle, 2)):
        assert stuck_spans(cell_means(minutes(own)), working) == []
