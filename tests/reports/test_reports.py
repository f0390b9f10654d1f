import io
import re
import zipfile
from datetime import datetime

import numpy as np
import pytest
import typst
from django.core.management import CommandError, call_command
from pypdf import PdfReader

from apps.alarms.answers import acknowledge
from apps.reports import drawing, files, pdf
from apps.reports.choosing import chosen_report
from apps.sensors.readings import Readings
from tests.conftest import require
from tests.history import START, add_sensor, each_minute, upload
from tests.reports.files import API, SITE, download, sheets, text_of

MARKUP = '#read("/x") *bold* $x$ <b> \\'


def test_the_pdf_gives_the_last_day_with_data(sensor, engineer):
    acknowledge(sensor.alarms.get(level="alarm"), engineer.user, "Fan stopped")
    text = text_of(download(engineer, "pdf"))
    for expected in ("report, 2026-03-14", "1.37 %", "2026-03-14 09:41", "3 min", "25%", "Fan stopped", sensor.name):
        assert expected in text
    assert "Simulated" not in text


def test_the_page_api_and_spreadsheet_agree(sensor, engineer):
    add_sensor(sensor.site, "T2")
    mean = pytest.approx((357 * 0.2 + 1.8 + 1.37) / 360)
    first, second = engineer.get("/api/v1/sites/test-mine/report/").json()["sensors"]
    assert first["peak"] == {"time": "2026-03-14T09:41:00+00:00", "value": 1.37, "over_range": False}
    assert (first["mean"], first["coverage"]) == (mean, 0.25)
    assert (first["seconds_beyond"]["warning"], first["seconds_beyond"]["alarm"]) == (180, 60)
    assert (second["peak"], second["mean"], second["coverage"]) == (None, None, 0)

    book = sheets(download(engineer, "xlsx"))
    first, second = ([*row.values()][6:13] for row in book["Sensors"])
    assert first == [1.37, datetime(2026, 3, 14, 9, 41), "highest", mean, 3, 1, 25]
    assert second == ["", "", "no data", "", "", "", 0]
    assert [row["Level"] for row in book["Alarms"]] == ["warning", "alarm"]

    page = engineer.get("/sites/test-mine/reports/").text
    assert "1.37" in page and "No data" in page
    link = re.search(r'href="([^"]*readings\.csv[^"]*)"', page)[1].replace("&amp;", "&")
    assert engineer.get(link).getvalue().count(b"\n") == 361


def test_rows_link_to_their_pages_in_a_stored_report_too(sensor, engineer, run_jobs):
    stored = engineer.post(f"{API}reports/", {"kind": "daily"}, content_type="application/json").json()
    run_jobs()
    span = "?from=2026-03-14T00%3A00%3A00%2B00%3A00&amp;to=2026-03-15T00%3A00%3A00%2B00%3A00"
    links = [sensor.get_absolute_url() + span, f"{sensor.get_absolute_url()}quality/{span}"]
    links += [alarm.get_absolute_url() for alarm in sensor.alarms.all()]
    for page in (f"{SITE}reports/", sensor.site.reports.get(pk=stored["id"]).get_absolute_url()):
        assert set(links) <= set(re.findall(r'href="([^"]*)"', engineer.get(page).text))


def test_users_text_stays_text(site, engineer):
    sensor = add_sensor(site, "=1+1", name=MARKUP)
    upload(sensor, each_minute([0.1, 2, 0.1]))
    acknowledge(sensor.alarms.get(), engineer.user, "{=SUM(A1)}")
    assert MARKUP in text_of(download(engineer, "pdf"))
    with zipfile.ZipFile(io.BytesIO(download(engineer, "xlsx"))) as book:
        sheets = "".join(book.read(name).decode() for name in book.namelist() if "worksheets/" in name)
        texts = book.read("xl/sharedStrings.xml").decode()
    assert "<t>=1+1</t>" in texts and "<t>{=SUM(A1)}" in texts and "<f" not in sheets
    assert "$x$ &lt;b&gt;" in engineer.get("/sites/test-mine/reports/").text


def test_causes_longer_than_a_page_are_printed_in_full(sensor, engineer):
    for number in range(3):
        acknowledge(sensor.alarms.get(level="alarm"), engineer.user, "The fan stopped. " * 110 + f"End{number}")
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(download(engineer, "pdf"))).pages]
    assert sum("stopped" in page for page in pages) > 1 and any("End2" in page for page in pages)


def test_chinese_names_print(site, engineer):
    require("Noto Sans CJK SC" in pdf.fonts().families(), "the font Noto Sans CJK")
    upload(add_sensor(site, name="上隅角甲烷"), each_minute([0.1, 0.2]))
    text = text_of(download(engineer, "pdf"))
    assert "上隅角甲烷" in text and "no font" not in text


def test_a_missing_font_is_named(site, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(pdf, "fonts", lambda: typst.Fonts(include_system_fonts=False))
    upload(add_sensor(site, name="上隅角"), each_minute([0.1, 0.2]))
    call_command("report", site="test-mine", out=tmp_path / "report.PDF")
    assert "Noto Sans CJK" in capsys.readouterr().err
    assert "Noto Sans CJK" in text_of((tmp_path / "report.PDF").read_bytes())


def test_a_simulated_site_says_so_in_both_files(sensor, site, engineer):
    site.is_simulated = True
    site.save()
    assert "Simulated data" in text_of(download(engineer, "pdf"))
    assert all("simulated" in name for name in sheets(download(engineer, "xlsx")))


def test_a_chart_keeps_a_one_second_spike_and_breaks_at_a_gap(site):
    values = np.full(40_000, 0.2)
    values[12_345] = 3
    sensor = add_sensor(site)
    upload(sensor, Readings.of(START + 1000 * np.arange(40_000), values)[np.r_[:20_000, 25_000:40_000]])
    report = chosen_report(site, {})
    [chart] = drawing.charts(report, [report.stints], [])
    curve = re.search(rf'<path d="([^"]*)" stroke="{drawing.INK}" stroke-width="1.3"', chart["svg"])[1]
    tops = [1 - float(y) / drawing.HEIGHT for y in re.findall(r"[ML]\S+ ([\d.]+)", curve)]
    assert max(tops) == pytest.approx(next(height for height, label in chart["ticks"] if label == "3"), abs=0.01)
    assert curve.count("M") == 2


def test_too_many_alarms_to_print_are_counted_and_the_worst_kept(sensor, engineer, monkeypatch):
    monkeypatch.setattr(pdf, "MOST_PRINTED", 1)
    text = text_of(download(engineer, "pdf"))
    assert "Only 1 of 2 are printed" in text and "■ Alarm" in text and "▲ Warning" not in text


def test_a_day_follows_the_mines_clock(site):
    site.timezone = "Europe/Warsaw"
    report = chosen_report(site, {"from": "2026-03-29"})
    assert (report.title, report.end - report.start) == ("Monitoring report, 2026-03-29", 23 * 3_600_000)


@pytest.mark.parametrize(
    "query", ["2026-03-14T09:41&to=2026-03-14T09:41:00.5", "1900-01-02&to=2199-01-01", "2020-01-01"]
)
def test_any_period_makes_a_report(sensor, engineer, query):
    assert "Monitoring report" in text_of(download(engineer, "pdf", f"?from={query}"))
    assert engineer.get(f"/sites/test-mine/reports/?from={query}").status_code == 200


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"out": "report.docx"}, ".pdf or .xlsx"),
        ({"from": "2026-03-14", "to": "2026-03-14"}, "end after it starts"),
        ({"kind": "weekly"}, "not a kind"),
        ({"kind": "incident"}, "needs an alarm"),
        ({"alarm": 999}, "no alarm 999"),
        ({"kind": "daily", "from": "2026-03-14", "to": "2026-03-16"}, "longer than"),
        ({"stored": 9}, "no stored report"),
    ],
)
def test_the_command_refuses_with_the_cause(sensor, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CommandError, match=cause):
        call_command("report", site="test-mine", **{"out": "report.pdf"} | options)
    assert not list(tmp_path.iterdir())


def test_a_large_report_is_made_by_a_job_and_not_in_the_request(sensor, engineer, run_jobs, monkeypatch):
    monkeypatch.setattr(files, "SMALL_READINGS", 100)
    answer = engineer.get(API + "report.pdf")
    assert (answer.status_code, answer.json()["state"]) == (202, "pending")
    assert "Waiting its turn" in engineer.get(SITE + "report.pdf", follow=True).text
    run_jobs()
    [stored] = engineer.get(API + "reports/").json()["results"]
    assert "1.37 %" in text_of(engineer.get(f"{API}reports/{stored['id']}/report.pdf").getvalue())
