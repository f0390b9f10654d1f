from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from apps.datasets import previews
from apps.datasets.layouts import reader
from apps.datasets.models import Upload
from apps.datasets.tables import text
from apps.sites.models import Role
from tests.datasets.files import REGISTER, WIDE, minutes

IMPORTS = "/sites/test-mine/imports/"


def send(client, content):
    return client.post(IMPORTS, {"files": [SimpleUploadedFile("day.csv", content.encode())]}).url


def test_an_engineer_answers_corrects_imports_and_withdraws(engineer_page, live_server, write, run_jobs, command):
    page = engineer_page
    page.goto(live_server.url + IMPORTS)
    readings = write("time,T1,<b>T9</b>\n03/04/2026 08:00,0.4,5\n03/04/2026 08:01,1.6,32\n")
    page.locator("#files").set_input_files([readings, write(REGISTER, "sensors.csv")])
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("radio", name="Day first").check()
    page.get_by_role("button", name="Update preview").click()
    expect(page.locator(".chart")).to_contain_text("<b>T9</b>")
    page.get_by_label("Kind of <b>T9</b>").select_option("methane")
    page.get_by_label("Unit of <b>T9</b>").fill("%LEL")
    page.get_by_role("button", name="Confirm and import").click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    run_jobs()
    expect(page.get_by_role("heading", name="Import finished")).to_be_visible()
    assert sorted(command.alarms()) == [("<b>T9</b>", "08:01", 1.6), ("T1", "08:01", 1.6)]

    page.get_by_role("link", name="export.csv").click()
    page.get_by_role("link", name="Read again").click()
    page.get_by_label("Time zone").fill("Asia/Shanghai")
    page.get_by_role("button", name="Replace its readings").click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("timezone: Asia/Shanghai")).to_be_visible()
    assert {alarm[1] for alarm in command.alarms()} == {"00:01"}

    page.get_by_label("Reason").fill("Another mine's file")
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    run_jobs()
    expect(page.get_by_role("cell", name="Another mine's file")).to_be_visible()
    assert command.values() == []


def test_a_bad_file_shows_its_cause_and_can_be_discarded(engineer, own_files_folder):
    url = send(engineer, WIDE.replace("1.62", "lots"))
    page = engineer.post(url, {"confirm": ""}, follow=True).text
    assert "Row 3, column “T1”: “lots” is not a number" in page
    assert "Confirm and import" not in page
    engineer.post(f"{url}discard/")
    assert (Upload.objects.count(), list(own_files_folder.rglob("*.zst"))) == (0, [])


def test_one_answer_serves_a_source_and_a_bad_file_can_be_left_out(engineer, run_jobs, command):
    contents = {f"day {day}.csv": f"time,T1\n0{day}/04/2026 08:00,0.4\n" for day in (1, 2, 3)} | {"notes.txt": "Hello"}
    url = engineer.post(IMPORTS, {"files": [SimpleUploadedFile(n, c.encode()) for n, c in contents.items()]}).url
    assert engineer.get(url).text.count('type="radio"') == 2
    first, *_, notes = Upload.objects.get().files.all()
    for step in ({f"file{first.pk}-date_order": "dmy"}, {"leave_out": notes.pk}, {"confirm": ""}):
        engineer.post(url, step)
    run_jobs()
    assert [row[0][:10] for row in command("export_readings")] == ["2026-04-01", "2026-04-02", "2026-04-03"]


def test_a_question_far_down_a_file_stops_the_job_and_is_then_asked(engineer, run_jobs, command, monkeypatch):
    monkeypatch.setattr(text, "FIRST_BLOCK", 400)
    monkeypatch.setattr(reader, "PREVIEW_READINGS", 1)
    url = send(engineer, f'time,T1\n{minutes(100, 1)}2026-03-15 08:00,"1,620"\n')
    engineer.post(url, {"confirm": ""})
    run_jobs()
    assert command.values() == []
    assert "Which is the decimal mark?" in engineer.get(url).text
    engineer.post(url, {f"file{Upload.objects.get().files.get().pk}-decimal": "comma"})
    engineer.post(url, {"confirm": ""})
    run_jobs()
    assert command.values()[-1] == ("08:00", "T1", 1.62)


def test_a_viewer_sees_unreadable_rows_and_conflicts(command, write, member):
    command("import_readings", write(f"time,T1\nsoon,1.7\n{minutes(20)}2026-03-14 00:00,1.9\n"))
    viewer, url = member(Role.VIEWER), command.site.imports.get().get_absolute_url()
    assert "1 unreadable row" in viewer.get(IMPORTS).text
    page = viewer.get(url).text
    assert "T1 at 2026-03-14 00:00: 0.3 and 1.9" in page
    assert "Withdraw" not in page
    assert b"export.csv,2,time,soon" in viewer.get(f"{url}unreadable.csv").getvalue()
    assert b"0.3 and 1.9" in viewer.get(f"{url}conflicts.csv").getvalue()


def test_the_preview_draws_a_lone_spike_and_notices_a_change_only_log(engineer, monkeypatch):
    monkeypatch.setattr(previews, "CHART_BUCKETS", 4)
    rows = "".join(f"{1_773_475_200 + n**3},{3.3 if n == 31 else n / 1000}\n" for n in range(60))
    assert "change-only log" in engineer.get(send(engineer, f"time,T1\n{rows}")).text
    figure = engineer.get(f"{IMPORTS}{Upload.objects.get().files.get().pk}/chart.json").json()
    assert max(filter(None, figure["data"][0]["y"])) == 3.3
