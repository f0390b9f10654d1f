import csv
import io

import pytest
from django.core.management import CommandError, call_command

from apps.sites.models import Role
from tests.alarms.judging import entries
from tests.history import add_sensor, each_minute, upload

API, PAGES = "/api/v1/sites/test-mine", "/sites/test-mine"


@pytest.fixture
def sensor(site):
    sensor = add_sensor(site, name="Face")
    upload(sensor, each_minute([0.1, 0.6, 0.1]))
    return sensor


@pytest.fixture
def command(capsys):
    def run(name, *arguments):
        call_command(name, *arguments, *(() if name == "list_presets" else ("--site", "test-mine")))
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    return run


def test_the_api(sensor, engineer, member, run_jobs):
    def post(path, client=engineer, **body):
        return client.post(f"{API}/{path}/", body, content_type="application/json")

    url = f"{API}/sensors/{sensor.pk}/"
    assert {one["jurisdiction"] for one in engineer.get(f"{API}/presets/").json()} == {
        *("China", "United States", "Queensland")
    }
    assert "reason" in engineer.patch(url, {"alarm": 1.2}, content_type="application/json").json()["detail"]
    post(f"sensors/{sensor.pk}/move", place="Intake", airway="A", preset="cn2025-longwall-intake", since="2026-03-14")
    run_jobs()
    assert entries("level", "limit") == [("alarm", 0.5), ("cutoff", 0.5)]
    history = engineer.get(f"{url}history/").json()
    assert [(one["start"], one["limits"]["alarm"]) for one in history["limits"]] == [
        ("2026-03-14T00:00:00+00:00", 0.5),
        (None, 1.0),
    ]
    assert [one["place"] for one in history["places"]] == ["Intake", "Face"]
    assert history["changes"][0]["by"] == engineer.user.username

    operator = member(Role.OPERATOR)
    assert post("calibrations", operator, sensors=[]).status_code == 400
    [started] = post("calibrations", operator, sensors=["T1"]).json()
    assert post(f"calibrations/{started['id']}/end", operator, outcome="passed", reading=1.98).json()["is_over"]
    assert post("calibrations/done", operator, sensors=["T1"], time="2026-01-01").status_code == 201
    assert engineer.get(f"{API}/calibrations/?sensor=T1").json()["count"] == 2
    assert [due["overdue"] for due in engineer.get(f"{API}/calibrations/due/").json()] == [False]
    assert post(f"sensors/{sensor.pk}/retire", operator, reason="Gone").status_code == 403
    heir = post(f"sensors/{sensor.pk}/replace", tag="T9").json()
    assert (heir["preset"], engineer.get(url).json()["is_retired"]) == ("cn2025-longwall-intake", True)
    assert post(f"sensors/{heir['id']}/retire", reason="Gone").json()["is_retired"]


def test_the_commands(sensor, command):
    assert all(row["edition"] for row in command("list_presets"))
    one = ("--sensor", "T1")
    command(
        "set_limits", *one, "--preset", "us-working-place", "--warning", "0.5", "--correction", "--reason", "Set-up"
    )
    [alarm] = command("export_alarms")
    assert (alarm["level"], alarm["rule"], alarm["seconds_beyond"]) == ("warning", "high", "60.0")
    command("move_sensor", *one, "--place", "Return", "--airway", "A", "--since", "2026-04-01", "--by", "Ana")
    command("calibrate", "start", *one)
    [ended] = command("calibrate", "end", *one, "--outcome", "adjusted")
    assert command("export_calibrations") == [ended] and command("export_calibrations", "--due")[0]["due"]
    command("replace_sensor", *one, "--since", "2026-05-01")
    command("retire_sensor", *one, "--since", "2026-06-01", "--reason", "Sealed off")
    assert [(row["from"][:10], row["place"], row["retired"], row["cutoff"]) for row in command("export_sensors")] == [
        ("", "Face", "False", "1.5"),
        ("2026-04-01", "Return", "False", "1.5"),
        ("2026-05-01", "Return", "False", "1.5"),
        ("2026-06-01", "Return", "True", "1.5"),
    ]
    with pytest.raises(CommandError, match="never looser"):
        command("set_limits", *one, "--alarm", "1.2", "--reason", "Too noisy")


@pytest.mark.parametrize("way", ["page", "api", "command"])
def test_a_site_sets_the_limits_that_no_preset_gives(site, engineer, command, way):
    for tag, kind, unit, limits, values in (
        ("P", "pressure", "hPa", {"fall_1h": 1}, [1000, 998.5]),
        ("O", "o2", "%", {"warning": 19.8, "alarm": 19.5, "exclusive": True}, [20.9, 19.5]),
    ):
        sensor = add_sensor(site, tag, kind, None, None, unit=unit)
        if way == "page":
            engineer.post(f"{PAGES}/sensors/{sensor.pk}/limits/", {"kind": kind, "unit": unit, **limits})
        elif way == "api":
            engineer.patch(f"{API}/sensors/{sensor.pk}/", limits, content_type="application/json")
        else:
            options = (f"--{name.replace('_', '-')}={value}".removesuffix("=True") for name, value in limits.items())
            command("set_limits", "--sensor", tag, *options)
        upload(site.sensors.get(tag=tag), each_minute(values))
    assert sorted(entries("rule", "level", "limit")) == [("fall_1h", "warning", 1), ("low", "warning", 19.8)]


def test_a_refused_form_keeps_what_was_typed_and_a_preset_goes_to_several(sensor, engineer):
    add_sensor(sensor.site, "<b>T2")
    url = f"{PAGES}/presets/apply/?preset=cn2025-longwall-face"
    page = engineer.post(url, {"sensor": ["T1", "<b>T2"]}).text
    assert "give the reason" in page and page.count(" checked") == 2 and "<b>T2" not in page
    assert not sensor.site.sensors.exclude(preset="").exists()
    engineer.post(url, {"sensor": ["T1", "<b>T2"], "reason": "New regulations"})
    assert list(sensor.site.sensors.values_list("warning", "cutoff")) == [(0.8, 1.5)] * 2


def test_an_engineer_sets_a_preset_moves_and_calibrates_in_the_browser(sensor, engineer_page, live_server):
    page = engineer_page
    page.goto(live_server.url + sensor.get_absolute_url())
    page.get_by_role("link", name="Edit kind and limits").click()
    page.get_by_label("Legal preset").select_option("cn2025-longwall-face")
    page.get_by_label("Cut-off level").fill("1.2")
    page.get_by_label("Reason").fill("Company procedure")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Cut-off ≥ 1.2 %").first.wait_for()

    page.get_by_role("link", name="Move, replace or retire").click()
    page.get_by_label("Place", exact=True).fill("Face 1204")
    page.get_by_label("Airway").fill("Longwall 1204")
    page.get_by_role("button", name="Record the place").click()
    page.get_by_text("in Longwall 1204").wait_for()

    page.get_by_role("main").get_by_role("link", name="Calibration").click()
    page.get_by_role("button", name="Start now").click()
    page.get_by_role("link", name="End and record").click()
    page.get_by_label("Outcome").select_option("passed")
    page.get_by_role("button", name="End calibration mode").click()
    page.get_by_role("cell", name="Passed").wait_for()
    assert sensor.calibrations.get().is_over
