from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from apps.training.archive import Archive, pack, unpack
from apps.training.catalogue.forecast import TASK
from minesafety.refusal import Refusal
from tests.face import METHANE, defaults, face_table
from worker.ml.contract import unwatched
from worker.ml.forecast import spread
from worker.ml.forecast.forecaster import Forecaster, Outlook
from worker.ml.forecast.grid import Grid
from worker.ml.forecast.problem import ForecastProblem
from worker.ml.forecast.replay import Replay
from worker.ml.forecast.windows import WindowCutter

TABLE = face_table()


def train(table, model="linear", methane=METHANE, **overrides):
    fitted = ForecastProblem(Grid.of_table(table, methane)).fit(model, defaults(model, **overrides), 0, unwatched)
    stored = unpack(pack(Archive({}, fitted.state, fitted.arrays)))
    return fitted, Forecaster.load(stored.state, stored.arrays)


def replayed(forecaster, table, first=200):
    grid = Grid.of_table(table, METHANE)
    rows = []
    for part in Replay(forecaster).over(grid, grid.times[first], grid.times[-1] + 1):
        outlook, limit = part.outlook, np.full(len(part.origin), 0.5)
        columns = {name: getattr(outlook, name)[:, -1] for name in ("forecast", "low", "high", "expected_peak")}
        columns |= {"chance": outlook.chance(limit)[:, -1], "now": outlook.now, "target": part.target}
        rows.append(pd.DataFrame(columns, pd.to_datetime(part.origin, unit="ms")))
    return pd.concat(rows)


def error_at_return(forecaster, table):
    forecast = replayed(forecaster, table).query("target == 1").forecast
    return ((forecast - table.RETURN.shift(-20)) ** 2).mean() ** 0.5


@pytest.fixture(scope="module")
def linear():
    return train(TABLE, penalty=1)


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setitem(spread.SETTINGS, "epochs", 1)


@pytest.mark.parametrize("model", [model.name for model in TASK.models])
def test_changing_later_readings_changes_no_earlier_forecast(model, hasty):
    _, forecaster = train(face_table(900, every=5), model, epochs=1, rounds=10, leaf_size=10)
    table = face_table(2400, every=5, seed=1)
    cut = table.index[400]
    # A spike and a gap across the cut would tempt any cleaning that looks both ways.
    table.iloc[400, 0], table.iloc[396:401, 1] = 2, np.nan
    changed = table.copy()
    changed[changed.index > cut] = 3 * changed[changed.index > cut] + 2
    before, after, shorter = (replayed(forecaster, each) for each in (table, changed, table[:cut]))
    pd.testing.assert_frame_equal(before[:cut], after[:cut], atol=1e-6)
    pd.testing.assert_frame_equal(before[:cut], shorter, atol=1e-6)
    assert not np.allclose(before.forecast[-50:], after.forecast[-50:])
    assert (before.forecast != before.now).any() == (model != "no-change")
    assert ((before.low <= before.forecast) & (before.forecast < before.high) & before.chance.between(0, 1)).all()


@pytest.mark.parametrize("model", ["auto", "scba", "informer-bilstm"])
def test_two_days_are_enough_to_beat_no_change(model, hasty):
    fitted, _ = train(TABLE[::4], model, epochs=4, rounds=30)
    assert fitted.beats_baseline
    assert fitted.scores[0].value < 0.9 * fitted.scores[0].baseline
    assert ("scba" in fitted.details["weights"]) == (model == "auto")


def test_a_trial_never_sees_the_test_days():
    problem = ForecastProblem(grid := Grid.of_table(TABLE, METHANE))
    factor = np.where(np.arange(len(grid.times)) >= problem.test_start, np.float32(1.5), np.float32(1))
    other = ForecastProblem(replace(grid, means=grid.means * factor, peaks=grid.peaks * factor))
    assert len({each.trial("linear", defaults("linear"), 1, 0, unwatched) for each in (problem, other)}) == 1


def test_the_upstream_sensor_is_chosen_and_drives_the_forecast(linear):
    fitted, forecaster = linear
    assert list(fitted.details["sensors"]["RETURN"]["leads_by"].items()) in ([("FACE", 8)], [("FACE", 12)])
    windows = WindowCutter(Grid.of_table(TABLE, METHANE), forecaster.layout).cut(np.ones(500, int), np.arange(200, 700))
    _, neighbour, clock = np.abs(forecaster.drivers(windows)).mean(axis=0)
    assert neighbour > 3 * clock


def test_a_dead_neighbour_degrades_the_forecast_but_does_not_end_it(hasty):
    _, forecaster = train(TABLE, "mlp")
    table = face_table(seed=2)
    no_change = (table.RETURN.diff(20) ** 2).mean() ** 0.5
    assert error_at_return(forecaster, table) < error_at_return(forecaster, table.assign(FACE=np.nan)) < no_change


def test_calibration_spikes_in_training_do_no_harm(linear, hasty):
    spiky, table = TABLE.copy(), face_table(seed=2)
    for row in range(100, 2800, 330):
        spiky.iloc[row : row + 3, row // 330 % 2] = 2.5
    assert error_at_return(train(spiky, penalty=1)[1], table) < 1.15 * error_at_return(linear[1], table)


def test_a_spike_counts_as_gas_while_it_lasts_and_is_forgotten_once_it_ends(linear):
    spiky = TABLE[:400].copy()
    spiky.iloc[300:303, 1] = 2.5
    clean, seen = (replayed(linear[1], table, 300).query("target == 1") for table in (TABLE[:400], spiky))
    assert (seen.chance[:3] == 1).all()
    assert (seen.forecast - clean.forecast)[4:].abs().max() < 0.15


def test_gas_that_keeps_coming_in_bursts_is_not_taken_for_test_gas(linear):
    table = TABLE[:400] * 0 + 0.1
    table.iloc[300:303, 1] = table.iloc[315:318, 1] = table.iloc[330:333, 1] = 1.5
    chance = replayed(linear[1], table, 300).query("target == 1").chance.to_numpy()
    assert chance[6:15].max() < 0.1  # one spike
    assert chance[20:30].min() > 0.15
    assert chance[35:50].min() > 0.5
    assert chance[-1] < 0.1


@pytest.mark.parametrize("per_minute", [0.02, 0.08])
def test_a_steep_steady_climb_is_not_expected_to_level_off(per_minute):
    climb = np.r_[np.full(60, 0.1), np.arange(0.1, 0.81, per_minute)][None, -60:]
    sure_of_a_fall = Outlook(*np.full((2, 1), 0.8), *np.full((3, 1, 4), 0.05), np.full((1, 4, 9), 0.8))
    outlook = sure_of_a_fall.heeding(climb, 60_000)
    assert outlook.chance(np.ones(1))[0, -1] >= 0.45
    assert outlook.high[0, -1] > 1
    assert sure_of_a_fall.heeding(climb / 5, 60_000).chance(np.ones(1))[0, -1] < 0.01


def test_a_model_that_wins_on_validation_but_loses_on_the_test_days_claims_no_skill(hasty):
    table = TABLE.copy()
    table.iloc[-470:, 1] = 0.4  # the return stops following the face
    table.iloc[-470:, 0] = 0.4 + 0.2 * (np.arange(470) % 20 < 10)
    fitted, _ = train(table)
    assert (fitted.validation_loss < 1, fitted.beats_baseline) == (True, False)


def test_a_sharp_rise_that_only_eases_is_never_forgotten(linear):
    table = TABLE[:330] * 0 + 0.1
    table.iloc[300:, 1] = [1, 2, 2.5, 1.5, *[0.9] * 26]
    rows = replayed(linear[1], table, 300).query("target == 1")
    assert rows.now.tolist() == pytest.approx(table.RETURN[300:].tolist())
    assert (rows.chance == 1).all()


def test_the_band_stays_calibrated_on_a_gassier_face(linear):
    table = 3 * face_table(5000, seed=3)
    rows = replayed(linear[1], table).query("target == 0")[1440:-20]
    assert 0.87 < table.FACE.shift(-20)[rows.index].between(rows.low, rows.high).mean() < 0.93


def test_chances_match_how_often_the_limit_is_reached(linear):
    table = face_table(5000, seed=4)
    rows = replayed(linear[1], table).query("target == 1")[:-20]
    reached = (table.RETURN.rolling(20).max().shift(-20) >= 0.5)[rows.index]
    assert reached[rows.chance < 0.1].mean() < 0.05
    assert reached[(rows.chance > 0.8) & (rows.now < 0.5)].mean() > 0.8
    assert (rows.chance[rows.now >= 0.5] == 1).all()


@pytest.mark.parametrize("level", [0, 0.3])
def test_a_lone_flat_sensor_gets_a_flat_forecast_and_no_claim_to_skill(level, hasty):
    fitted, forecaster = train(TABLE[["FACE"]][::5] * 0 + level, "auto", ["FACE"], epochs=1, rounds=10)
    assert not fitted.beats_baseline
    assert replayed(forecaster, TABLE[["FACE"]][::5] * 0 + level).forecast.to_numpy() == pytest.approx(level, abs=1e-5)


def test_too_little_data_is_refused():
    with pytest.raises(Refusal, match=r"at least 12 hours.*There are 4\.7 hours"):
        ForecastProblem(Grid.of_table(TABLE[:300], METHANE))


def test_a_newer_format_is_refused(linear):
    with pytest.raises(Refusal, match="later release"):
        Forecaster.load(linear[0].state | {"format": 2}, linear[0].arrays)
