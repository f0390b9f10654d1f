import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError, call_command

from apps.sensors.readings import Quality, Readings
from apps.sensors.register import change_sensor
from tests.forecasts.conftest import TABLE, UPLOADED, table_of
from tests.history import MINUTE, START, add_sensor, each_minute, upload


def backtest(site, *options):
    return table_of("backtest", "--site", site.slug, "--from", TABLE.index[1400], *options)


def test_the_backtest_covers_every_step_up_to_the_last_reading(version, site, capsys):
    rows = backtest(site)
    assert list(rows)[:7] == ["origin", "sensor", "lead_minutes", "forecast", "low", "high", "p_exceed"]
    assert len(rows) == 100 * 2 * 4
    assert (rows.origin.iloc[0], rows.origin.iloc[-1]) == ("2026-03-15T07:20:00+00:00", "2026-03-15T08:59:00+00:00")
    assert "flatter" in capsys.readouterr().err
    assert rows.equals(backtest(site, "--limit", "0,5"))
    assert (backtest(site, "--limit", 0.7).p_exceed <= rows.p_exceed).all()


def test_later_imports_change_no_earlier_forecast_and_flagged_readings_get_none(version, site):
    before = backtest(site)
    for sensor in site.sensors.all():
        upload(sensor, each_minute([2] * 30, [Quality.CALIBRATION] * 10 + [Quality.GOOD] * 20, first=UPLOADED))
    after = backtest(site)
    assert len(after) == len(before) + 20 * 2 * 4
    np.testing.assert_allclose(after.select_dtypes(float)[: len(before)], before.select_dtypes(float), atol=2e-5)


@pytest.mark.parametrize(
    ("seconds", "unit", "factor", "steps"),
    [(1, "ppm", 10_000, 100), (10, "%", 1, 100), (60, "%", 1, 100), (180, "%", 1, 25), (300, "%LEL", 20, 20)],
)
def test_any_interval_and_unit(site, seconds, unit, factor, steps):
    times = START + 17_000 + np.arange(0, 1500 * MINUTE, 1000 * seconds)
    values = factor * np.interp(times, START + MINUTE * np.arange(len(TABLE)), TABLE.FACE)
    upload(add_sensor(site, unit=unit, warning=0.5 * factor, alarm=None), Readings.of(times, values))
    table_of("train", "forecast", "--site", site.slug, "--model", "linear")
    rows = backtest(site).query("lead_minutes == 5")
    assert len(rows) == pytest.approx(steps, abs=1)
    assert (
        0 <= times[-1] - pd.Timestamp(rows.origin.iloc[-1]).value // 10**6 < (1 if seconds in (60, 300) else 4 * MINUTE)
    )
    assert rows.forecast.mean() / factor == pytest.approx(TABLE.FACE[1405:1505].mean(), abs=0.03)
    now = table_of("forecast", "--site", site.slug)
    assert now.forecast[0] / factor == pytest.approx(values[-1] / factor, abs=0.15)
    assert now.p_warning.notna().tolist() == [False, False, False, True]


def test_files_that_differ_only_later_give_the_same_earlier_forecasts_across_a_clock_change(db, tmp_path):
    table = TABLE[::2].rename(columns={"FACE": "CH4 face (%)", "RETURN": "CH4 return (%)"})
    table.index = pd.date_range("2025-10-25", periods=len(table), freq="2min", tz="Europe/Warsaw", name="time")
    cut, results = table.index[900], []
    for name, later in (("a", 1), ("b", 4)):
        table.mul(np.where(table.index > cut, later, 1), axis=0).to_csv(file := tmp_path / f"{name}.csv")
        call_command("import_readings", file, "--site", name, "--timezone", "Europe/Warsaw")
        table_of("train", "forecast", "--site", name, "--model", "linear", "--until", "2025-10-26")
        rows = table_of("backtest", "--site", name, "--from", "2025-10-26")
        results.append(rows.set_index(pd.to_datetime(rows.origin, utc=True)))
    same, changed = results
    assert same.index.unique().tolist() == table.index[720:].tolist()
    assert {"2025-10-26T02:30:00+02:00", "2025-10-26T02:30:00+01:00"} < set(same.origin)
    assert same[same.index <= cut].equals(changed[changed.index <= cut])
    assert (same.forecast[-80:] < changed.forecast[-80:]).all()


def test_a_limit_reached_within_a_step_is_certain_though_the_mean_stays_below(version, site):
    times = START + (UPLOADED - 1) * MINUTE + 10_000 * np.arange(1, 7)
    upload(site.sensors.get(tag="RETURN"), Readings.of(times, [0.2, 0.2, 0.2, 0.2, 0.2, 1.2]))
    assert (backtest(site, "--limit", 1.1).p_exceed[-4:] == 1).all()


def test_no_gas_is_negative_and_a_fault_code_is_no_gas(version, site):
    upload(site.sensors.get(tag="RETURN"), each_minute([-0.03] * 30 + [-9999] * 5 + [9999] * 5, first=UPLOADED))
    rows = backtest(site)
    assert rows.origin.iloc[-1] == "2026-03-15T09:29:00+00:00"
    assert ((rows.low >= 0) & (rows.low <= rows.forecast) & (rows.forecast <= rows.high)).all()


def test_the_alarm_limit_stands_in_for_a_warning_and_a_sensor_left_out_is_named(version, site, capsys):
    before = backtest(site)
    change_sensor(site.sensors.get(tag="FACE"), None, warning=None, alarm=0.5)
    upload(add_sensor(site, "NEW"), each_minute([0.1]))
    assert backtest(site).equals(before)
    assert "not trained on NEW" in capsys.readouterr().err
    now = table_of("forecast", "--site", site.slug).query("sensor == 'FACE'")
    assert (now.p_warning.count(), now.p_alarm.count()) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--limit", "nan"], "must be a number"), (["--from", "2030-01-01"], "no methane readings in that period")],
)
def test_bad_backtests_are_refused(version, site, arguments, message):
    with pytest.raises(CommandError, match=message):
        backtest(site, *arguments)


def test_an_untrained_site_or_one_without_methane_is_refused(site):
    upload(add_sensor(site, "AIR", "air_speed", None, None), each_minute(TABLE.AIR))
    with pytest.raises(CommandError, match="no active forecast model"):
        backtest(site)
    with pytest.raises(CommandError, match="no methane readings to train on"):
        table_of("train", "forecast", "--site", site.slug)


def test_comparison_warnings_and_policy(version, site):
    compared = table_of("compare_forecasts", "--site", site.slug, "--model", "linear").query("lead_minutes == 20")
    assert compared.sort_values("rmse").model.tolist() == ["linear", "no-change"]
    rules = table_of("backtest_warnings", "--site", site.slug, "--limit", 0.4).set_index(["rule", "threshold"])
    assert rules.caught["forecast", 0.5] >= rules.exceedances["forecast", 0.5] / 2 > 0
    assert table_of("forecast_policy", "--site", site.slug, "--alert-chance", 0.3).alert_chance[0] == 0.3
    with pytest.raises(CommandError, match="chance"):
        table_of("forecast_policy", "--site", site.slug, "--alert-chance", "nan")
