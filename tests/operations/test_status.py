import csv
import io
from collections import namedtuple
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from apps.feeds.heartbeats import PARTS, WATCHDOG, beat
from apps.feeds.models import Heartbeat
from apps.jobs.models import Job, Lane, State
from apps.jobs.queue import enqueue, retry
from apps.operations.status.checks import NAMES
from apps.sensors.readings import now_ms
from apps.sites.models import Role
from apps.sites.tokens import create_token
from tests.history import add_sensor

FEED = 'Gate "B" <b>\\1'
Usage = namedtuple("Usage", "total free")


@pytest.fixture(autouse=True)
def running(db, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: Usage(500e9, 200e9))
    monkeypatch.setattr("apps.feeds.heartbeats.DEAD_AFTER", 600_000)
    for part in PARTS:
        beat(part, now_ms())


@pytest.fixture
def owner(admin_user):
    return Client(headers={"Authorization": f"Token {create_token(user=admin_user, read_only=True)}"})


@pytest.fixture
def feed(site, client):
    add_sensor(site, "T1")
    headers = {"Authorization": f"Token {create_token(FEED, site=site)}"}
    rows = [{"sensor": "T1", "time": now_ms(), "value": 0.1}]
    client.post(f"/api/v1/sites/{site.slug}/readings/", rows, content_type="application/json", headers=headers)
    return site.feeds.get()


def faults(client):
    """Those of /healthz, which must go on answering 200, and 503 to a strict monitor."""
    response = client.get("/healthz")
    found = {name: state for name, state in response.json().items() if state != "ok"}
    assert (response.status_code, client.get("/healthz?strict").status_code) == (200, 503 if found else 200)
    assert found.pop("status", "ok") == ("degraded" if found else "ok")
    return found


def test_a_well_installation_passes_every_check(client, feed, django_assert_max_num_queries, capsys):
    with django_assert_max_num_queries(7):
        assert client.get("/healthz").json() == dict.fromkeys(["status", *NAMES], "ok")
    call_command("status")
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [(row["check"], row["state"]) for row in rows] == [(name, "ok") for name in NAMES]


def test_a_lost_feed_is_named_to_administrators_alone(client, admin_client, owner, site, feed):
    site.sensors.update(last_time=now_ms() - 86_400_000)
    assert faults(client) == {"sources": "failed"}
    assert set(client.get("/healthz").json().values()) == {"ok", "failed", "degraded"}
    said = {check["name"]: check["detail"] for check in owner.get("/api/v1/status/").json()["checks"]}
    assert said["sources"] == f"Test mine: “{FEED}” is lost."
    page = admin_client.get("/status/").text
    assert "1 of 12 checks does not pass" in page and "&lt;b&gt;" in page and "<b>" not in page


def test_a_part_that_has_stopped_fails_its_own_check_and_the_command(client):
    Heartbeat.objects.filter(part=WATCHDOG).update(time=now_ms() - 3_600_000)
    assert faults(client) == {"watchdog": "failed"}
    call_command("status", "--only", "live", "database")
    with pytest.raises(CommandError, match=r"do not pass: watchdog\."):
        call_command("status")


@pytest.mark.parametrize(
    ("lane", "is_busy", "is_stuck"), [(Lane.TRAIN, True, False), (Lane.TRAIN, False, True), (Lane.LIVE, True, True)]
)
def test_a_long_wait_is_a_fault_unless_slow_work_explains_it(client, site, lane, is_busy, is_stuck):
    waiting = enqueue(site, "any", "Waiting", lane=lane)
    Job.objects.update(queued_at=timezone.now() - timedelta(minutes=6))
    if is_busy:
        Job.objects.create(site=site, lane=lane, state=State.RUNNING)
    assert faults(client) == ({"queue": "failed"} if is_stuck else {})
    Job.objects.filter(pk=waiting.pk).update(state=State.FAILED)
    retry(waiting)
    assert faults(client) == {}


def test_a_disk_that_is_nearly_full_is_a_fault(client, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: Usage(500e9, 4e9))
    assert faults(client) == {"disk": "failed"}


def test_without_its_database_it_is_not_ready(client):
    def fail(*_):
        raise OperationalError("could not connect to db.example")

    with connection.execute_wrapper(fail):
        response = client.get("/healthz")
    assert response.status_code == 503
    known = {"status": "down", "database": "failed", "disk": "ok"}
    assert response.json() == dict.fromkeys(NAMES, "unknown") | known


def test_prometheus_reads_the_metrics_with_a_read_only_token(owner, site, feed):
    enqueue(site, "any", "Waiting", lane=Lane.TRAIN)
    Heartbeat.objects.filter(part="reports").delete()
    response = owner.get("/metrics", headers={"Accept": "application/openmetrics-text;version=1.0.0,text/plain;q=0.5"})
    families = text_string_to_metric_families(response.text)
    found = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert [found["minesafety_check_ok", name] for name in ("live", "reports")] == [1, 0]
    assert ("minesafety_part_seen_timestamp_seconds", "reports") not in found
    assert [found["minesafety_jobs_waiting", lane] for lane in ("train", "files")] == [1, 0]
    names = ("ok", "sensors", "silent_sensors", "refused_total", "newest_timestamp_seconds")
    of_feed = [found[f"minesafety_feed_{name}", FEED, str(feed.pk), site.slug] for name in names]
    assert of_feed == [1, 1, 0, 0, site.sensors.get().last_time / 1000]
    assert found["minesafety_disk_free_bytes",] == 200e9


def test_a_sites_own_people_and_tokens_see_none_of_it(client, member, site, admin_user):
    for visitor, answers in ((client, [302, 401, 401]), (member(Role.ADMINISTRATOR), [403] * 3)):
        assert [visitor.get(path).status_code for path in ("/status/", "/api/v1/status/", "/metrics")] == answers
    for token in (create_token(site=site), create_token(site=site, user=admin_user)):
        assert client.get("/metrics", headers={"Authorization": f"Token {token}"}).status_code in (401, 403)
