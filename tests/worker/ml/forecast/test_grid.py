import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minesafety.epoch import MINUTE
from worker.ml.forecast.cleaning import denoise, fill_gaps, find_spikes
from worker.ml.forecast.examples import outcomes
from worker.ml.forecast.grid import choose_phase, choose_step, to_cells
from worker.ml.forecast.selection import pearson
from worker.ml.metrics import regression_errors

NAN = np.nan
ENDS = MINUTE * np.arange(1, 7)


@pytest.mark.parametrize(("seconds", "minutes"), [(1, 1), (61, 1), (90, 2), (120, 2), (180, 4), (300, 5)])
def test_the_step_suits_the_interval(seconds, minutes):
    assert choose_step(1000 * seconds) == minutes * MINUTE


def test_cells_end_on_regular_readings_and_just_after_others():
    times = np.arange(10) * 5 * MINUTE + 150_000
    assert choose_phase(times, 5 * MINUTE) == 150_000
    assert choose_phase(times + np.arange(10), 5 * MINUTE) == 3 * MINUTE


@given(st.dictionaries(st.integers(1, 6 * MINUTE), st.floats(0, 5, width=32), min_size=1), st.integers(1, 5))
def test_peaks_survive_and_later_readings_change_no_cell(readings, cut):
    times, values = (np.array(column) for column in zip(*sorted(readings.items()), strict=True))
    cells = to_cells(times, values, ENDS, MINUTE)
    assert np.nanmax(cells[1]) == values.max()
    early = times <= ENDS[cut - 1]
    np.testing.assert_array_equal(to_cells(times[early], values[early], ENDS, MINUTE)[:, :cut], cells[:, :cut])


def test_a_value_is_held_only_until_the_next_is_overdue_or_for_the_stated_time():
    times, values = np.array([0, MINUTE]), np.array([1.0, 2.0])
    np.testing.assert_array_equal(to_cells(times, values, ENDS, MINUTE)[0], [2, 2, NAN, NAN, NAN, NAN])
    np.testing.assert_array_equal(to_cells(times, values, ENDS, MINUTE, 4 * MINUTE)[0], [2, 2, 2, 2, 2, NAN])


def test_a_cell_that_ends_on_an_untrusted_reading_has_no_mean():
    cells = to_cells(np.array([10, 20, 30]) * 1000, np.array([1, 3, NAN]), ENDS[:1], MINUTE)
    np.testing.assert_array_equal(cells[:, 0], [NAN, 3])


def test_leads_between_steps_are_interpolated_and_peaks_accumulate():
    values, peaks = outcomes(np.arange(1.0, 11), np.array([1, 2, 3, 9, 5, 6, 7, 8, 9, 12.0]), 2 * MINUTE)
    assert values.tolist() == [2.5, 5, 7.5, 10]
    assert peaks.tolist() == [2.5, 9, 9, 12]


def test_test_gas_is_a_spike_but_a_lasting_rise_is_not():
    series = np.full((2, 40), 0.2)
    series[0, 20:22], series[1, 10:30] = 2, 2
    assert [np.flatnonzero(row).tolist() for row in find_spikes(series, 4)] == [[19, 20, 21, 22], []]


def test_a_gap_follows_the_trend_before_it_and_real_values_stay():
    line = np.linspace(0, 1, 60, dtype="f4")
    gappy = np.where(np.isin(np.arange(60), [0, 40, 41]), NAN, line)
    filled = fill_gaps(gappy[None])[0]
    assert filled[1:] == pytest.approx(line[1:], abs=1e-3)
    assert filled[0] == line[1]


def test_denoising_brings_a_window_closer_to_its_signal():
    signal = np.sin(np.linspace(0, 3, 24))[None].repeat(50, axis=0)
    noisy = signal + np.random.default_rng(0).normal(0, 0.2, signal.shape)
    assert np.std(denoise(noisy, 1) - signal) < 0.7 * np.std(noisy - signal)


def test_pearson_uses_the_cells_that_both_have_and_is_zero_for_a_flat_line():
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    y = np.where(np.arange(300) < 100, NAN, 1000 + x + noise)
    assert pearson(x[None], np.array([y, np.ones(300)]))[0] == pytest.approx(
        [np.corrcoef(x[100:], y[100:])[0, 1], 0], abs=1e-5
    )


def test_mape_leaves_out_zeros_and_undefined_figures_are_none():
    errors = regression_errors(np.array([0.1, 1.5]), np.array([0.0, 1.0]), 0.01)
    assert errors == pytest.approx({"mae": 0.3, "rmse": 0.13**0.5, "mape": 50, "r2": 0.48})
    flat = regression_errors(np.ones(2), np.zeros(2), 0.01)
    assert (flat["mape"], flat["r2"]) == (None, None)
