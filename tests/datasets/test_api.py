import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.datasets.models import Upload
from tests.datasets.files import REGISTER, WIDE

API = "/api/v1/sites/test-mine"
UNCLEAR = "time,tag,value,Quality\n03/04/2026 08:00,T1,1.6,0\n"


@pytest.fixture
def upload(engineer):
    def send(files, **options):
        parts = [SimpleUploadedFile(name, content.encode()) for name, content in files.items()]
        return engineer.post(f"{API}/uploads/", {"files": parts, **options})

    return send


def test_upload_preview_confirm_and_amend(engineer, upload, command, run_jobs):
    answer = upload({"day.csv": WIDE, "sensors.csv": REGISTER}).json()
    readings = answer["files"][0]
    assert [sensor["kind"] for sensor in readings["preview"]["sensors"]] == ["methane", "methane"]
    assert (command.values(), command.site.sensors.count()) == ([], 0)
    assert engineer.post(f"{API}/uploads/{answer['id']}/confirm/").status_code == 202
    assert engineer.post(f"{API}/uploads/{answer['id']}/confirm/").status_code == 400
    run_jobs()
    assert command.alarms() == [("T1", "08:01", 1.62)]

    url = f"{API}/imports/{readings['id']}"
    assert engineer.get(f"{url}/original").getvalue() == WIDE.encode()
    for action, body, alarms in [
        ("reread", {"timezone": "UTC+8"}, ["00:01"]),
        ("withdraw", {}, []),
        ("undo", {}, ["00:01"]),
    ]:
        assert engineer.post(f"{url}/{action}/", body, "application/json").status_code == 202
        run_jobs()
        assert [alarm[1] for alarm in command.alarms()] == alarms
    trail = engineer.get(f"{url}/").json()["changes"]
    assert [change["action"] for change in trail] == ["undone", "withdrawn", "reread", "imported"]
    assert {change["user"] for change in trail} == {engineer.user.username}
    assert engineer.delete(f"{API}/uploads/{answer['id']}/").status_code == 400


def test_questions_are_asked_once_for_each_source(engineer, upload, command, run_jobs, write):
    answer = upload({"pit-01.csv": UNCLEAR}).json()
    file, answers = answer["files"][0], {"quality_codes": "aveva", "date_order": "dmy"}
    assert engineer.post(f"{API}/uploads/{answer['id']}/confirm/").status_code == 400
    for _ in answers:
        field = file["preview"]["problem"]["field"]
        file = engineer.patch(f"{API}/imports/{file['id']}/", {field: answers[field]}, "application/json").json()
    engineer.post(f"{API}/uploads/{answer['id']}/confirm/")
    run_jobs()

    next_day = UNCLEAR.replace("03/", "05/")
    assert upload({"pit-02.csv": next_day}).json()["files"][0]["preview"]["remembered_from"] == "pit-01.csv"
    assert "problem" in upload({"other system.csv": next_day}).json()["files"][0]["preview"]
    assert "corrections made for pit-01.csv" in command("import_readings", write(next_day, "pit-02.csv"))
    assert [(row[0][:10], row[3]) for row in command("export_readings")] == [
        ("2026-04-03", "good"),
        ("2026-04-05", "good"),
    ]


def test_a_script_imports_in_one_call_or_is_told_why_not(upload, command, run_jobs):
    refused = upload({"a.csv": UNCLEAR}, confirm=True)
    assert (refused.status_code, Upload.objects.count()) == (400, 0)
    assert "quality codes" in refused.json()["detail"]
    assert "not a time zone" in upload({"a.csv": WIDE}, timezone="Mars").json()["detail"]
    upload({"a.csv": UNCLEAR}, confirm=True, date_order="dmy", quality_codes="opc_da")
    run_jobs()
    assert command("export_readings") == [["2026-04-03T08:00:00+00:00", "T1", "1.6", "bad"]]
