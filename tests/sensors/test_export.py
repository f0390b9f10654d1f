import math

from django.core.management import call_command

from apps.sensors import export
from apps.sensors.readings import Quality, Readings
from tests.history import add_sensor, each_minute, upload


def test_readings_come_in_order_of_time_and_tag(site, engineer, capsys):
    upload(add_sensor(site, 'T2, "return"'), each_minute([0.3, math.nan], [Quality.GOOD, Quality.BAD]))
    upload(add_sensor(site, "-001"), each_minute([0.42, 2, 0.1], [0, Quality.CALIBRATION, 0]))
    call_command("export_readings", "--site=Test mine", "--to=2026-03-14T08:02")
    printed = capsys.readouterr().out
    assert printed.splitlines() == [
        "time,sensor,value,quality",
        "2026-03-14T08:00:00+00:00,'-001,0.42,good",
        '2026-03-14T08:00:00+00:00,"T2, ""return""",0.3,good',
        "2026-03-14T08:01:00+00:00,'-001,2.0,calibration",
        '2026-03-14T08:01:00+00:00,"T2, ""return""",,bad',
    ]
    for url in ("/sites/test-mine/readings.csv", "/api/v1/sites/test-mine/readings.csv"):
        assert engineer.get(url, {"to": "2026-03-14T08:02"}).getvalue().decode() == printed


def test_offsets_follow_the_clock_change(site):
    site.timezone = "Europe/Warsaw"
    sensor, change = add_sensor(site), 1_792_890_000_000
    upload(sensor, Readings.of([change - 500, change], [0.1, 0.2]))
    lines = "".join(export.readings_csv(site, [sensor], 0, 2 * change)).splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == ["2026-10-25T02:59:59.500+02:00", "2026-10-25T02:00:00+01:00"]


def test_a_long_period_goes_out_in_parts_with_nothing_lost(site, monkeypatch):
    monkeypatch.setattr(export, "READINGS_AT_ONCE", 700)
    sensors = [add_sensor(site, tag) for tag in "AB"]
    for sensor in sensors:
        upload(sensor, each_minute([0.1] * 2000))
    parts = list(export.readings_csv(site, sensors, 0, 2**60))
    lines = "".join(parts).splitlines()[1:]
    assert len(parts) > 4 and len(lines) == 4000 and lines == sorted(set(lines))
