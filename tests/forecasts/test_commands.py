import numpy as np
import pytest
from django.core.management import CommandError

from apps.sensors.readings import Quality, Readings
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


@pytest.mark.parametrize(("seconds", "unit", "factor"), [(1, "ppm", 10_000), (300, "%LEL", 20)])
def test_any_interval_and_unit(site, seconds, unit, factor):
    times = START + 30_000 + np.arange(0, 1500 * MINUTE, 1000 * seconds)
    values = factor * np.interp(times, START + MINUTE * np.arange(len(TABLE)), TABLE.FACE)
    upload(add_sensor(site, unit=unit, warning=0.5 * factor, alarm=None), Readings.of(times, values))
    table_of("train", "forecast", "--site", site.slug, "--model", "linear")
    rows = backtest(site).query("lead_minutes == 5")
    assert len(rows) == pytest.approx(100 * 60 / max(seconds, 60), abs=1)
    assert rows.forecast.mean() / factor == pytest.approx(TABLE.FACE[1405:1505].mean(), abs=0.03)
    now = table_of("forecast", "--site", site.slug)
    assert now.forecast[0] / factor == pytest.approx(values[-1] / factor, abs=0.15)
    assert now.p_warning.notna().tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--limit", "nan"], "must be a number"), (["--from", "2030-01-01"], "no methane readings in that period")],
)
def test_bad_backtests_are_refused(version, site, arguments, message):
    with pytest.raises(CommandError, match=message):
        backtest(site, *arguments)


def test_an_untrained_or_empty_site_is_refused(site):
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
