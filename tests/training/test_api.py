from django.core.files.uploadedfile import SimpleUploadedFile

from apps.sites.models import Role
from apps.sites.sites import create_site

API = "/api/v1/sites/test-mine/training"


def post(client, path, body=None):
    return client.post(f"{API}/{path}/", body or {}, content_type="application/json")


def test_start_cancel_resume_and_read_a_run(engineer, toy, run_jobs):
    started = post(engineer, "runs", {"task": "toy", "trial_limit": 40, "ranges": {"width": [8, 30]}})
    assert started.status_code == 201
    path = f"runs/{started.json()['id']}"
    assert post(engineer, f"{path}/cancel").json()["job"]["state"] == "cancelled"
    assert post(engineer, f"{path}/resume").json()["job"]["state"] == "queued"
    assert post(engineer, f"{path}/resume").status_code == 400
    run_jobs()
    run = engineer.get(f"{API}/{path}/").json()
    assert next(iter(run["sensitivity"])) == "rate"  # the only setting that the toy's loss depends on
    assert run["sensitivity"]["rate"] > 0.5
    assert engineer.get(f"{API}/{path}/trials/").json()["count"] == 40
    version = engineer.get(f"{API}/models/{run['version']}/").json()
    assert (version["is_active"], version["trained_by"]) == (True, engineer.user.username)


def test_bad_requests_name_the_cause(engineer, toy):
    assert "Choose from" in post(engineer, "runs", {"task": "soup"}).json()["detail"]
    assert "needs one of this site's data sets" in post(engineer, "runs", {"task": "curves"}).json()["detail"]
    assert post(engineer, "runs", {"task": "toy", "ranges": {"rate": 3}}).status_code == 400
    assert post(engineer, "runs", {"task": "toy", "budget_seconds": "nan"}).status_code == 400


def test_export_import_activate_and_undo(engineer, train):
    content = b"".join(engineer.get(f"{API}/models/{train().best_version.pk}/file/").streaming_content)
    imported = engineer.post(f"{API}/models/", {"file": SimpleUploadedFile("model.safetensors", content)}).json()
    assert not imported["is_active"]
    assert post(engineer, f"models/{imported['id']}/activation").json()["is_active"]
    assert engineer.delete(f"{API}/models/{imported['id']}/activation/").status_code == 204
    assert [each["is_active"] for each in engineer.get(f"{API}/models/").json()["results"]] == [False, True]
    assert engineer.get(f"{API}/activations/").json()["results"][0]["undone_by"] == engineer.user.username


def test_viewers_only_look_and_other_sites_stay_hidden(member, train):
    viewer, elsewhere = member(Role.VIEWER), train(at=create_site("Other"))
    assert "toy" in [task["name"] for task in viewer.get(f"{API}/catalogue/").json()["tasks"]]
    assert post(viewer, "runs", {"task": "toy"}).status_code == 403
    assert viewer.get(f"{API}/models/{train().best_version.pk}/file/").status_code == 403
    for path in (f"runs/{elsewhere.pk}", f"runs/{elsewhere.pk}/trials", f"models/{elsewhere.best_version.pk}"):
        assert viewer.get(f"{API}/{path}/").status_code == 404
