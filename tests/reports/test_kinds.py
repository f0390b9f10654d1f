from datetime import datetime

import pytest
from django.core.management import call_command

from apps.alarms.alerts import clear_alert, raise_alert
from apps.alarms.answers import acknowledge
from apps.alarms.limits import edit_sensor
from apps.alarms.moves import move_sensor, retire_sensor
from apps.reports import hand_held
from apps.sensors.readings import now_ms
from apps.sites.models import Role
from apps.training.models import ModelVersion
from tests.history import MINUTE, START, add_sensor, each_minute, upload
from tests.reports.files import API, SITE, download, post, sheets, text_of


@pytest.mark.parametrize(
    ("query", "title", "coverage"),
    [
        ("kind=shift", "Shift report, 2026-03-14 Day, 08:00 to 16:00", 75),
        ("kind=Daily&to=2026-03-15", "Daily report, 2026-03-14", 25),
        ("kind=monthly&from=2026-03-20", "Monthly report, March 2026", 25 / 31),
        ("kind=register", "Exceedance register, March 2026", 25 / 31),
    ],
)
def test_each_kind_covers_its_own_period(sensor, engineer, query, title, coverage):
    acknowledge(sensor.alarms.get(level="alarm"), engineer.user, "Fan stopped", "Men withdrawn")
    text, book = text_of(download(engineer, "pdf", f"?{query}")), sheets(download(engineer, "xlsx", f"?{query}"))
    assert all(words in text for words in (title, "Fan stopped", "Men withdrawn", "Curves"))
    assert book["Sensors"][0]["Coverage (%)"] == pytest.approx(coverage)
    assert title in engineer.get(f"{SITE}reports/?{query}").text


def test_figures_use_the_place_and_limits_then_in_force(site, engineer, run_jobs):
    sensor = add_sensor(site, name="Old face")
    upload(sensor, each_minute([0.7] * 120))
    move_sensor(
        sensor, "Anna", place="New return", since=START + 60 * MINUTE, warning=0.5, alarm=0.6, reason="Face moved"
    )
    run_jobs()
    edit_sensor(sensor, "Anna", warning=2, alarm=3, reason="From today")
    run_jobs()
    book = sheets(download(engineer, "xlsx"))
    rows = [(row["Place"], row["Alarm limit"], row["Minutes over alarm"]) for row in book["Sensors"]]
    assert rows == [("Old face", 1, 0), ("New return", 0.6, 60)]
    assert [(row["Place"], row["Limit"]) for row in book["Alarms"]] == [("New return", 0.6)]
    assert {(row["Why"], row["By"]) for row in book["Changes"]} == {("Face moved", "Anna")}


def test_a_place_that_was_first_recorded_later_is_not_claimed_for_before(site, engineer):
    upload(sensor := add_sensor(site), each_minute([0.2, 0.2]))
    move_sensor(sensor, "Anna", place="New return", since=START + 2000 * MINUTE)
    assert sheets(download(engineer, "xlsx"))["Sensors"][0]["Place"] == ""


def test_a_retired_sensor_is_not_reported_as_missing(sensor, engineer):
    retire_sensor(sensor, "Anna", since=START + 360 * MINUTE, reason="Face sealed")
    assert sheets(download(engineer, "xlsx", "?from=2026-03-15"))["Sensors"] == []


def test_the_register_sums_by_sensor_and_keeps_what_was_superseded(sensor, engineer):
    upload(sensor, each_minute([1.9], first=101))
    book = sheets(download(engineer, "xlsx", "?kind=register"))
    rows = [(row["Level"], row["Count"], row["Minutes over"], row["Peak"]) for row in book["By sensor"]]
    assert rows == [("alarm", 1, 1, 1.9), ("warning", 1, 3, 1.9)]
    assert {row["Peak"] for row in book["Superseded entries"]} == {1.37}


def test_an_incident_report_gathers_what_bears_on_the_event(site, sensor, engineer):
    downwind, later, _ = (add_sensor(site, tag) for tag in ("T2", "T3", "T4"))
    upload(downwind, each_minute([0.3] * 110))
    for one in (sensor, downwind):
        move_sensor(one, "Anna", airway="1203 return")
    move_sensor(later, "Anna", airway="1203 return", since=START + 300 * MINUTE)
    sensor.calibrations.create(start_time=START, end_time=START + MINUTE, is_over=True, outcome="passed")
    hand_held.enter(sensor, "Anna", 1.5, START + 101 * MINUTE + 5000, taken_by="王建国")
    query = f"?alarm={sensor.alarms.get(level='alarm').pk}"

    book = sheets(download(engineer, "xlsx", query))
    assert [(row["Sensor"], row["Position"]) for row in book["Neighbours"]] == [
        ("T1", "This sensor"),
        ("T2", "Downwind"),
    ]
    assert "Alarm ≥ 1 %" in book["Neighbours"][0]["Limits"]
    assert [(row["Hand-held"], row["Fixed sensor"]) for row in book["Hand-held readings"]] == [(1.5, 1.37)]
    assert [row["Outcome"] for row in book["Calibrations"]] == ["Passed"]
    assert [(row["From"], row["What"][-2:]) for row in book["Outages"]] == [(datetime(2026, 3, 14, 9, 50), "T2")]
    text = text_of(download(engineer, "pdf", query))
    assert "Incident report, T1, 2026-03-14 09:41" in text and "T2" in text.split("Curves")[1].split("Sensors")[0]
    assert "Downwind" in engineer.get(f"{SITE}reports/{query}").text


def test_a_fire_has_an_incident_report_too(site, sensor, engineer):
    alert = raise_alert(site, "fire:1", "Fire at the belt head", kind="fire", level="alarm", time=START + 99 * MINUTE)
    clear_alert(site, "fire:1", START + 110 * MINUTE)
    text = text_of(download(engineer, "pdf", f"?alert={alert.pk}"))
    assert all(words in text for words in ("Fire at the belt head", "11 min", "1.37 %", "Raised"))
    assert "Fire at the belt head" in text_of(download(engineer, "pdf", "?kind=shift"))


def test_an_acknowledgement_by_no_account_names_nobody(sensor, engineer):
    acknowledge(alarm := sensor.alarms.get(level="alarm"), None)
    assert "By None" not in engineer.get(f"{SITE}reports/?alarm={alarm.pk}").text
    assert "Acknowledged, 20" in engineer.get(f"{SITE}reports/").text


def test_a_model_card_shows_each_score_beside_its_baseline(site, engineer, tmp_path):
    score = {"name": "Error", "value": 0.06, "baseline": 0.05, "baseline_name": "no change", "lower_is_better": True}
    described = {"task": "forecast", "model": "linear", "beats_baseline": False, "is_simulated": True}
    version = ModelVersion.objects.create(site=site, scores=[score | {"unit": "%"}], **described)
    call_command("report", site="test-mine", model_version=version.pk, out=tmp_path / "card.pdf")
    text = text_of((tmp_path / "card.pdf").read_bytes())
    assert all(
        words in text for words in ("Model card", "20% worse", "Raises no alerts", "Simulated data", "outbursts")
    )
    [row] = sheets(download(engineer, "xlsx", f"?model_version={version.pk}"))["Scores (simulated)"]
    assert (row["This model"], row["Baseline"]) == (0.06, 0.05)
    assert "20% worse" in engineer.get(f"{SITE}reports/?model_version={version.pk}").text


def test_a_hand_held_reading_at_a_limit_alarms_until_a_later_one_is_clear(site, sensor, member):
    operator = member(Role.OPERATOR)
    high = post(operator, "hand-held/", sensor="T1", value=1.2).json()
    assert site.alerts.get().level == "alarm" and "hand-held" in operator.get(API + "status/").json()["headline"]
    hand_held.enter(sensor, "Anna", 0.1, now_ms() - 5 * MINUTE)
    assert site.alerts.get().is_open
    operator.post(SITE + "reports/hand-held/", {"sensor": "T1", "value": "0.3", "taken_by": "Łukasz"})
    assert not site.alerts.get().is_open

    assert post(operator, f"hand-held/{high['id']}/strike/", reason="Wrong sensor").status_code == 200
    page = operator.get(SITE + "reports/hand-held/").text
    assert "<s>1.2" in page and "Wrong sensor" in page and "Łukasz" in page


def test_a_hand_held_reading_outlasts_a_correction_to_a_unit_that_does_not_convert(site, sensor, engineer):
    hand_held.enter(sensor, "Anna", 0.45, START + MINUTE)
    hand_held.enter(sensor, "Anna", 1.2)
    edit_sensor(sensor, "Anna", kind="temperature", unit="°C", reason="Wrongly mapped")
    sensor.refresh_from_db()
    assert "0.45 %" in text_of(download(engineer, "pdf"))
    assert "Another unit" in engineer.get(SITE + "reports/").text
    assert "0.45" in engineer.get(SITE + "reports/hand-held/").text
    hand_held.enter(sensor, "Anna", 20, START)
    assert site.alerts.get().is_open


@pytest.mark.parametrize("order", [1, -1])
def test_hand_held_gas_needs_an_answer_in_whichever_order_the_round_is_typed_in(site, sensor, order):
    for value, minutes_ago in [(1.2, 60), (0.1, 30)][::order]:
        hand_held.enter(sensor, "Anna", value, now_ms() - minutes_ago * MINUTE)
    assert [(one.level, one.state) for one in site.alerts.all()] == [("alarm", "returned")]


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"value": "nan"}, "number"), ({"time": "2199-01-01"}, "not come yet"), ({"sensor": "T9"}, "no sensor")],
)
def test_a_hand_held_reading_is_refused_with_the_cause(site, sensor, engineer, given, cause):
    assert cause in post(engineer, "hand-held/", **{"sensor": "T1", "value": 1} | given).text
    assert not site.hand_readings.exists()
