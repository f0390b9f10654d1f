from pathlib import Path

import pytest
from django.core.management import call_command

from apps.alarms.answers import acknowledge
from apps.alarms.ingest import ingest
from apps.alarms.limits import edit_sensor
from apps.reports import hand_held, schedules
from apps.sites.models import Role
from tests.history import MINUTE, START, add_sensor, each_minute, upload
from tests.reports.files import API, SITE, post, sheets, text_of

HOUR = 60 * MINUTE


@pytest.fixture
def look(engineer, run_jobs):
    """Opens a stored report, lets the workers run, and opens it again."""

    def opened(report):
        engineer.get(f"{API}reports/{report['id']}/")
        run_jobs()
        return engineer.get(f"{API}reports/{report['id']}/").json()

    return opened


@pytest.fixture
def draft(sensor, engineer, look):
    return look(post(engineer, "reports/", kind="daily").json())


@pytest.fixture
def signed(draft, engineer, look):
    assert sign(engineer, draft).status_code == 200
    return look(draft)


def sign(client, report, name="Łucja Żółć"):
    return post(client, f"reports/{report['id']}/sign/", digest=report["digest"], name=name, capacity="Chief engineer")


def file_of(client, report, ending="pdf"):
    return client.get(f"{API}reports/{report['id']}/report.{ending}").getvalue()


def test_signing_freezes_a_report_and_later_data_leads_to_a_revision(sensor, signed, engineer, look):
    original = file_of(engineer, signed)
    assert all(words in text_of(original) for words in ("Łucja Żółć", "Chief engineer", signed["digest"], "1.37 %"))
    upload(sensor, each_minute([0.2, 2.5, 0.2], first=400))

    affected = look(signed)
    assert (affected["state"], affected["changes"]) == ("affected", ["exceedances of T1", "readings of T1"])
    assert "Make revision 1" in engineer.get(f"{SITE}reports/stored/{signed['id']}/").text
    assert "signed report" in engineer.get(SITE).text
    assert post(engineer, "reports/", kind="daily").json()["id"] == signed["id"]
    assert engineer.delete(f"{API}reports/{signed['id']}/").status_code == 400

    revision = look(post(engineer, f"reports/{signed['id']}/revise/").json())
    assert post(engineer, f"reports/{signed['id']}/revise/").json()["id"] == revision["id"]
    sign(engineer, revision)
    assert (look(signed)["state"], look(revision)["state"]) == ("replaced", "signed")
    assert all(words in text_of(file_of(engineer, revision)) for words in ("revision 1", "2.5 %", "Later data changed"))
    assert file_of(engineer, signed) == original


def test_each_kind_of_later_data_is_noticed_though_nobody_opens_the_report(site, sensor, signed, engineer, run_jobs):
    ingest(site, {"T1": each_minute([0.3, 0.3], first=500)})
    acknowledge(sensor.alarms.get(level="alarm"), engineer.user, "Fan stopped")
    hand_held.enter(sensor, "Anna", 0.3, START)
    edit_sensor(sensor, "Anna", warning=0.85, since=START + 8 * HOUR, reason="Backdated")
    schedules.keep_up(None)
    run_jobs()
    [found] = engineer.get(API + "reports/?state=affected").json()["results"]
    topics = ["acknowledgements, causes or actions", "hand-held readings", "limits or places", "readings"]
    assert found["changes"] == [f"{topic} of T1" for topic in topics]


def test_what_comes_after_the_period_or_repeats_it_changes_nothing(site, sensor, signed, look):
    upload(sensor, each_minute([0.2, 3, 0.2], first=1500))
    upload(sensor, each_minute([0.2] * 100))
    add_sensor(site, "T2")
    edit_sensor(sensor, "Anna", warning=0.5, reason="Tighter from today")
    assert look(signed)["state"] == "signed"


def test_a_second_signature_is_added_to_the_same_content(signed, engineer, member, look):
    assert "already" in sign(engineer, signed).text
    assert sign(member(Role.OPERATOR), signed).status_code == 403
    sign(member(), signed, "Jan Kowalski")
    assert look(signed)["digest"] == signed["digest"]
    about = sheets(file_of(engineer, signed, "xlsx"))["About"]
    assert [row["Value"].split(",")[0] for row in about if row["Item"] == "Signed by"] == ["Łucja Żółć", "Jan Kowalski"]


def test_nobody_signs_what_is_stale_or_what_they_have_not_seen(sensor, draft, engineer, look):
    upload(sensor, each_minute([0.5], first=400))
    assert "Later data has changed" in sign(engineer, draft).text
    again = look(post(engineer, "reports/", kind="daily").json())
    assert again["id"] == draft["id"] and "made again" in sign(engineer, draft).text
    unfinished = look(post(engineer, "reports/", **{"from": "2026-03-14", "to": "2199-01-01"}).json())
    assert "before its period was over" in sign(engineer, unfinished).text


def test_altered_content_cannot_be_signed(site, draft, engineer):
    Path(site.reports.get().document.path).write_bytes(b"something else")
    assert "altered" in sign(engineer, draft).text


def test_a_schedule_catches_up_and_makes_each_report_once(site, sensor, engineer, run_jobs, monkeypatch, capsys):
    def at(time):
        monkeypatch.setattr(schedules, "now_ms", lambda: time)

    at(START)
    call_command(
        "schedule_reports",
        "--site=test-mine",
        "--kinds",
        "shift",
        "daily",
        "--shift",
        "早班",
        "6:00",
        "--shift",
        "夜班",
        "18:00",
    )
    for time in (START + 10 * HOUR + MINUTE, START + 23 * HOUR, START + 23 * HOUR):
        assert site.reports.count() in (0, 3)
        at(time)
        schedules.keep_up(None)
    run_jobs()
    assert sorted(site.reports.exclude(made_at=None).values_list("title", flat=True)) == [
        "Daily report, 2026-03-14",
        "Shift report, 2026-03-14 夜班, 18:00 to 06:00",
        "Shift report, 2026-03-14 早班, 06:00 to 18:00",
    ]
    call_command("list_reports", site="test-mine", kind="daily")
    assert '"Daily report, 2026-03-14",0,draft' in capsys.readouterr().out
    assert "夜班" in engineer.get(SITE + "reports/stored/").text


def test_the_command_keeps_a_report_and_writes_a_stored_one_as_it_is(site, sensor, tmp_path, capsys):
    call_command("report", site="test-mine", kind="shift", keep=True, out=tmp_path / "first.xlsx")
    upload(sensor, each_minute([0.5], first=400))
    call_command("report", site="test-mine", stored=site.reports.get().pk, out=tmp_path / "second.xlsx")
    assert (tmp_path / "first.xlsx").read_bytes() == (tmp_path / "second.xlsx").read_bytes()
    assert "out of date" in capsys.readouterr().err


def test_an_age_limit_that_changes_the_coverage_affects_a_signed_report(sensor, signed, look):
    edit_sensor(sensor, "Anna", hold_seconds=120)
    assert "faulty readings or age limits of T1" in look(signed)["changes"]
