import csv
import io

from django.core.management import call_command

from apps.alarms.models import Alarm
from apps.sites.models import Role
from tests.history import add_sensor, each_minute, upload

API = "/api/v1/sites/test-mine"


def test_the_page_the_api_and_the_command_list_the_same_alarms(site, engineer, capsys):
    site.timezone = "Asia/Shanghai"
    site.save()
    upload(add_sensor(site, "=T1", name="<b>Return</b>"), each_minute([1.2, 1.3, 0.1, 0.9]))

    listed = engineer.get(f"{API}/alarms/").json()["results"]
    assert [(row["level"], row["start"], row["end"], row["peak"]) for row in listed] == [
        ("warning", "2026-03-14T16:03:00+08:00", None, 0.9),
        ("alarm", "2026-03-14T16:00:00+08:00", "2026-03-14T16:01:00+08:00", 1.3),
    ]
    call_command("export_alarms", site="test-mine")
    printed = capsys.readouterr().out
    assert printed == engineer.get("/sites/test-mine/alarms.csv").getvalue().decode()
    assert [(row["sensor"], row["end"]) for row in csv.DictReader(io.StringIO(printed))] == [
        ("'=T1", "2026-03-14T16:01:00+08:00"),
        ("'=T1", ""),
    ]
    page = engineer.get("/sites/test-mine/alarms/?level=alarm").text
    assert "2026-03-14 16:00" in page and "16:03" not in page and "Historical" in page and "<b>Return" not in page


def test_a_wrong_filter_is_named(engineer):
    assert "“loud” is not a level" in engineer.get(f"{API}/alarms/?level=loud").json()["detail"]
    assert "“soon” is not a time" in engineer.get("/sites/test-mine/alarms/?from=soon").text


def test_an_operator_acknowledges_and_later_causes_add_to_earlier_ones(site, member):
    upload(add_sensor(site), each_minute([1.2, 0.1]))
    alarm, first, second = Alarm.objects.get(), member(Role.OPERATOR), member(Role.OPERATOR)
    first.post(alarm.get_absolute_url(), {"cause": "Fan stopped"})
    answer = second.post(f"{API}/alarms/{alarm.pk}/acknowledge/", {"cause": "Fan restarted"}).json()
    assert answer["acknowledged_by"] == first.user.username
    assert [line.split(" (")[0] for line in answer["cause"].splitlines()] == ["Fan stopped", "Fan restarted"]


def test_naming_the_kind_on_the_form_finds_the_gas_in_its_history(site, engineer, run_jobs):
    sensor = add_sensor(site, kind="unknown", warning=None, alarm=None)
    upload(sensor, each_minute([0.1, 1.2, 0.1]))
    engineer.post(f"/sites/test-mine/sensors/{sensor.pk}/limits/", {"kind": "methane"})
    run_jobs()
    sensor.refresh_from_db()
    assert (Alarm.objects.current().get().peak, sensor.unit, sensor.needs) == (1.2, "%", "Limits unconfirmed")
