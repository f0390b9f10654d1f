from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
from django.utils import timezone

from apps.alarms.models import Alarm
from apps.forecasts.current import site_forecasts
from apps.forecasts.models import Forecast, Outlook, PredictedAlert
from apps.forecasts.policy import change_policy
from apps.forecasts.retraining import retrain_due
from apps.sensors.readings import Quality
from apps.sensors.register import change_sensor
from apps.sites.sites import create_site
from apps.training.models import ModelVersion, Run
from apps.training.runs import start_run
from apps.training.versions import active_version
from tests.forecasts.conftest import TABLE, UPLOADED, table_of
from tests.history import MINUTE, START, add_sensor, each_minute, upload
from worker.tasks import forecast_data
from worker.tasks.forecast_upkeep import refresh_site


def row(site, tag="RETURN"):
    return next(each for each in site_forecasts(site).sensors if each.sensor.tag == tag)


def surge(feed):
    """Gas climbs at the face, and has not yet reached the return."""
    feed.send(40, FACE=0.42, RETURN=0.4)
    feed.send(8, FACE=[0.44, 0.48, 0.53, 0.58, 0.63, 0.68, 0.72, 0.76], RETURN=0.4)
    return PredictedAlert.objects.filter(sensor__tag="RETURN", level="warning")


def test_uploaded_history_is_forecast_from_its_end_and_alerts_nobody(version, site):
    change_policy(site, "a test", alert_chance=0.01)
    Outlook.objects.all().delete()
    refresh_site(site)
    assert row(site).origin == START + (UPLOADED - 1) * MINUTE
    assert [lead["minutes"] for lead in row(site).leads] == [5, 10, 15, 20]
    assert max(each.chances["warning"] for each in site_forecasts(site).sensors) > 0.01
    assert not site_forecasts(site).is_live
    assert not PredictedAlert.objects.exists()


def test_each_minute_is_kept_once_scored_later_and_agrees_with_the_backtest(feed, site, version):
    feed.send()
    assert refresh_site(site) == 0
    kept = Forecast.objects.get(sensor__tag="RETURN", origin=START + UPLOADED * MINUTE)
    feed.send(19)
    kept.refresh_from_db()
    assert (kept.version, kept.is_scored) == (version, False)
    feed.send()
    kept.refresh_from_db()
    assert kept.actual == pytest.approx(TABLE.RETURN.iloc[UPLOADED + 20])
    replayed = table_of("backtest", "--site", site.slug, "--from", TABLE.index[UPLOADED])
    assert replayed.query("sensor == 'RETURN' and lead_minutes == 20").forecast.iloc[0] == pytest.approx(
        kept.forecast, abs=2e-5
    )


def test_forecasts_from_before_a_long_break_are_still_scored(feed, site):
    feed.send(1)
    feed.minute += 3000
    feed.send(5, FACE=0.3, RETURN=0.3, AIR=2)
    assert (
        list(Forecast.objects.filter(origin=START + UPLOADED * MINUTE).values_list("is_scored", "actual"))
        == [(True, None)] * 2
    )


def test_a_stale_or_flagged_target_gives_a_reason_and_a_dead_neighbour_is_named(feed, site):
    feed.send(15, FACE=None)
    assert (row(site, "FACE").reason, row(site, "FACE").leads) == ("Its readings are stale.", [])
    assert (row(site).missing, len(row(site).leads)) == (["FACE"], 4)
    for quality, reason in (
        (Quality.CALIBRATION, "being calibrated"),
        (Quality.BAD, "flagged as bad"),
        (Quality.OVER_RANGE, "over range"),
    ):
        feed.send(quality=quality)
        assert reason in row(site).reason
        assert row(site).origin is None
    upload(add_sensor(site, "NEW"), each_minute([0.1]))
    assert "not trained on it" in row(site, "NEW").reason


def test_an_old_forecast_is_not_shown_when_the_worker_has_stopped(feed, site, monkeypatch):
    monkeypatch.setattr("tests.forecasts.conftest.refresh_all", lambda: None)
    feed.send(10)
    assert "Waiting for the worker" in row(site).reason


def test_a_predicted_alert_comes_first_and_ends_when_the_limit_is_measured(feed, site):
    measured = Alarm.objects.filter(sensor__tag="RETURN", is_historical=False)
    alert = surge(feed).get()
    assert alert in site_forecasts(site).alerts
    assert not measured.exists()
    feed.send(6, FACE=0.8, RETURN=[0.42, 0.44, 0.46, 0.49, 0.53, 0.58])
    alert.refresh_from_db()
    assert (alert.outcome, alert.minutes_of_warning, measured.count()) == ("reached", 5, 1)


def test_silence_does_not_end_an_alert_but_clean_air_does(feed):
    alerts = surge(feed)
    feed.send(30, FACE=0.2, RETURN=None)
    assert alerts.get().outcome == "open"
    feed.send(30, FACE=0.2, RETURN=0.2)
    assert alerts.get().outcome == "lapsed"


def test_a_model_that_lost_to_no_change_raises_no_alert(feed, site, engineer):
    ModelVersion.objects.update(beats_baseline=False)
    assert not surge(feed).exists()
    assert row(site).chances["warning"] > 0.5
    for tab in ("", "alerts/", "backtest/"):
        assert "raises no predicted alerts" in engineer.get(f"/sites/{site.slug}/forecasts/{tab}").text


def test_a_limit_reached_since_the_forecast_shows_as_reached(feed, site, engineer, monkeypatch):
    feed.send(30, FACE=0.2, RETURN=0.2)
    monkeypatch.setattr("tests.forecasts.conftest.refresh_all", lambda: None)
    feed.send(RETURN=0.7)
    assert row(site).chances["alarm"] < row(site).chances["warning"] == 1
    assert "Measured at or above its warning limit" in engineer.get(f"/sites/{site.slug}/forecasts/").text


def test_a_files_reading_from_the_future_does_not_move_the_live_forecast(feed, site):
    feed.send()
    upload(row(site).sensor, each_minute([0.1] * 5, first=UPLOADED + 600))
    refresh_site(site)
    assert row(site).leads and row(site).origin == START + UPLOADED * MINUTE


def test_a_damaged_model_says_so_stops_no_other_site_and_recovers(feed, site, version, run_jobs):
    other = create_site("Other mine")
    upload(add_sensor(other), each_minute(TABLE.FACE[:UPLOADED:5].repeat(5)))
    start_run(other, "forecast", "a test", model="no-change")
    run_jobs()
    Outlook.objects.all().delete()
    file = Path(version.file.path)
    whole = file.read_bytes()
    file.write_bytes(whole[:1000])
    forecast_data._loaded.cache_clear()
    feed.send()
    assert "The model cannot be used" in row(site).reason
    assert row(other, "T1").leads
    file.write_bytes(whole)
    Outlook.objects.update(made_at=timezone.now() - timedelta(minutes=1))
    refresh_site(site)
    assert row(site).leads


def test_one_sites_failure_stops_no_other_sites_retraining(site, monkeypatch):
    for each in (site, create_site("Other mine")):
        change_policy(each, "ann", retrain_days=1)
    monkeypatch.setattr("apps.forecasts.retraining.site_forecasts", broken := Mock(side_effect=OSError))
    retrain_due()
    assert broken.call_count == 2


def test_a_changed_limit_gets_a_new_chance_and_never_the_old_one(version, site):
    change_sensor(row(site).sensor, None, warning=0.01)
    assert "warning" not in row(site).chances
    refresh_site(site)
    assert row(site).chances["warning"] == 1


def test_misses_widen_the_band_and_end_in_drift_and_retraining(feed, site, version, run_jobs, monkeypatch):
    monkeypatch.setattr("apps.forecasts.drift.ENOUGH_MINUTES", 3)
    change_policy(site, "ann", retrain_on_drift=True)
    for level in (0.1, 0.9, 0.1, 0.9):
        feed.send(20, FACE=level, RETURN=level)
    assert row(site).outlook.widening > 1
    assert "Over the last day" in site_forecasts(site).drift
    Run.objects.update(created_at=timezone.now())
    retrain_due()
    assert Run.objects.count() == 1  # not twice in a day
    Run.objects.update(created_at=timezone.now() - timedelta(days=1))
    retrain_due()
    assert Run.objects.first().trained_by == "schedule of ann"


@pytest.mark.parametrize("wins", [True, False])
def test_a_scheduled_model_keeps_its_tuning_and_takes_over_only_if_it_wins(feed, site, version, run_jobs, wins):
    change_policy(site, "ann", retrain_days=7)
    ModelVersion.objects.update(tuner="ssa", params={"penalty": 12.0})
    Run.objects.update(created_at=timezone.now() - timedelta(days=8))
    retrain_due()
    assert Run.objects.count() == 1  # there is nothing new to learn
    feed.send(120)
    retrain_due()
    run_jobs()
    ModelVersion.objects.exclude(pk=version.pk).update(beats_baseline=wins)
    retrain_due()
    assert ModelVersion.objects.first().params == pytest.approx({"penalty": 12})
    assert (active_version(site, "forecast") != version) == wins
