"""The main job through the commands and the API, in real processes: a real mine's file to a forecast and a report."""

import csv
import io

import pytest
from pypdf import PdfReader

from benchmarks.client import Api
from benchmarks.servers import wait_for

FILES = ("sensors.csv", "readings-2017.csv")
METHANE = {"009A13", "044A02", "044A03", "044A11"}
DAY = {"from": "2017-12-09", "to": "2017-12-10"}
UNTIL = "2017-09-29"  # two weeks of the readings train in seconds


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def check_alarms(alarms, shared):
    """Each listed spike lies within a registered, historical alarm that has its peak."""
    spikes = rows_of((shared / "data/longwall/spikes-2017.csv").read_text())
    assert len(spikes) == 18
    for spike in spikes:
        start, end = (spike[name].replace(" ", "T") for name in ("start", "end"))
        assert any(
            (alarm["sensor"], alarm["level"], alarm["historical"]) == (spike["sensor"], "alarm", "True")
            and alarm["start"][:19] <= start <= end <= alarm["end"][:19]
            and float(alarm["peak"]) == pytest.approx(float(spike["peak"]), abs=0.00051)
            for alarm in alarms
        ), spike


def check_day(document, readings, shared):
    """The report and the readings of DAY, against the file that was uploaded."""
    original = rows_of((shared / "data/longwall/readings-2017.csv").read_text())
    day = [row for row in original if row["Time"].startswith(DAY["from"])]
    expected = {(row["Time"], tag): float(row[tag]) for row in day for tag in list(row)[1:] if row[tag]}
    assert {(row["time"][:19].replace("T", " "), row["sensor"]): float(row["value"]) for row in readings} == expected
    text = " ".join(page.extract_text() for page in PdfReader(io.BytesIO(document)).pages)
    assert all(words in text for words in ("2017-12-09 19:50", "1.73", "1.71", "1.21", "upper corner"))


def test_through_the_commands(installation, shared, tmp_path):
    def run(*arguments):
        return installation.run(*arguments, "--site", "longwall").stdout

    run("import_sensors", shared / "data/longwall" / FILES[0])
    run("import_readings", shared / "data/longwall" / FILES[1])
    check_alarms(rows_of(run("export_alarms")), shared)

    run("train", "forecast", "--model", "linear", "--until", UNTIL)
    period = ("--from", DAY["from"], "--to", DAY["to"])
    forecasts = [row for row in rows_of(run("backtest", *period)) if row["lead_minutes"] == "20"]
    assert {row["sensor"] for row in forecasts} == METHANE
    assert all(float(row["low"]) <= float(row["forecast"]) <= float(row["high"]) for row in forecasts)

    run("report", *period, "--out", tmp_path / "day.pdf")
    check_day((tmp_path / "day.pdf").read_bytes(), rows_of(run("export_readings", *period)), shared)


def test_through_the_api(scaled_installation, shared):
    """On PostgreSQL and Celery, as the commands and the browser are on SQLite."""
    with scaled_installation.serve("--settings=tests.short_training") as server:
        api = Api(scaled_installation, server)
        api.json("sites/", {"name": "Longwall", "timezone": "Asia/Shanghai"})
        api.root += "sites/longwall/"

        upload = api.upload([shared / "data/longwall" / name for name in FILES])
        api.json(f"uploads/{upload['id']}/confirm/", {})
        api.finish(api.json(f"uploads/{upload['id']}/")["job"])
        check_alarms(rows_of(api.call("alarms.csv").decode()), shared)

        api.finish(api.json("training/runs/", {"task": "forecast", "model": "mlp", "until": UNTIL})["job"])
        wait_for(lambda: any(sensor["leads"] for sensor in api.json("forecasts/")["sensors"]))
        status = api.json("status/")
        assert status["headline"].startswith("Data ends at 2017-12-")
        ahead = [sensor["forecast"] for sensor in status["sensors"] if sensor["forecast"]]
        assert ahead and all(one["low"] <= one["value"] <= one["high"] for one in ahead)

        period = f"?from={DAY['from']}&to={DAY['to']}"
        check_day(api.call(f"report.pdf{period}"), rows_of(api.call(f"readings.csv{period}").decode()), shared)
    assert "Traceback" not in server.log.read_text()
