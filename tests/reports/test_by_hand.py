"""Figures that can be worked out on paper."""

import io
import zipfile

import pytest

from apps.alarms.limits import edit_sensor
from apps.sensors.readings import Quality, Readings, to_ms
from tests.history import MINUTE, START, add_sensor, each_minute, upload
from tests.reports.files import download, sheets, text_of


def test_a_day_on_which_the_clocks_go_back(site, engineer):
    site.timezone = "Europe/Warsaw"
    site.save()
    first = (to_ms(site.parse_time("2025-10-26")) - START) // MINUTE
    sensor = add_sensor(site)
    # From 02:00 the second time: 10 minutes at 0.9, 5 at 1.5, an hour's silence, and later 30 faulty minutes.
    morning = each_minute([0.2] * 180 + [0.9] * 10 + [1.5] * 5, first=first)
    rest = each_minute([0.4] * 1245, [Quality.GOOD] * 1215 + [Quality.BAD] * 30, first=first + 255)
    upload(sensor, Readings.join([morning, rest]))

    workbook = download(engineer, "xlsx", "?kind=daily&from=2025-10-26")
    [row], alarms = sheets(workbook)["Sensors"], sheets(workbook)["Alarms"]
    assert row["Coverage (%)"] == pytest.approx(100 * 1410 / 1500)
    assert row["Mean"] == pytest.approx((180 * 0.2 + 10 * 0.9 + 5 * 1.5 + 1215 * 0.4) / 1410)
    assert (row["Peak"], row["Minutes over warning"], row["Minutes over alarm"]) == (1.5, 15, 5)
    assert [(one["Level"], one["Minutes"]) for one in alarms] == [("warning", 75), ("alarm", 65)]
    with zipfile.ZipFile(io.BytesIO(workbook)) as parts:
        assert b" CET" in parts.read("xl/styles.xml")
    text = text_of(download(engineer, "pdf", "?kind=daily&from=2025-10-26"))
    assert "02:10 CET" in text and "includes any gap" in text


def test_the_peak_is_on_the_side_that_was_then_the_danger(site, engineer):
    sensor = add_sensor(site, kind="air_speed", warning=0.5, alarm=0.25)
    upload(sensor, each_minute([2, 0.4, 3]))
    edit_sensor(sensor, "Anna", warning=4, alarm=6, falling=False, reason="Now in the main return")
    [row] = sheets(download(engineer, "xlsx"))["Sensors"]
    assert (row["Peak"], row["Peak is"]) == (0.4, "lowest")


def test_the_registers_spreadsheet_tells_calibration_from_gas(site, engineer):
    name = "<r><t>x</t></r>"  # as a spreadsheet writes rich text
    qualities = [Quality.CALIBRATION] + [Quality.GOOD] * 61
    upload(add_sensor(site, warning=None, name=name), each_minute([2] + [0.1] * 59 + [2, 0.1], qualities))
    rows = sheets(download(engineer, "xlsx", "?kind=register"))["By sensor"]
    assert [(row["Place"], row["Remarks"]) for row in rows] == [(name, "During calibration"), (name, "")]
