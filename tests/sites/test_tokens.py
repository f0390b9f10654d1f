import csv
import io
import logging.config
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from apps.dashboard.displays import create_display
from apps.fire.cameras import renew_token
from apps.sites.models import Role, Token
from apps.sites.sites import create_site

API, OWN = "/api/v1/sites/test-mine/", "/api/v1/account/tokens/"


def holding(secret):
    return Client(headers={"Authorization": f"Token {secret}"})


def rights(secret):
    """How it is answered on reading alarms, posting readings, reading sensors, and at another site or at none."""
    script, batch = holding(secret), [{"sensor": "T1", "time": "2026-03-01T08:00:00Z", "value": 0.4}]
    answers = (
        script.get(f"{API}alarms/"),
        script.post(f"{API}readings/", batch, "application/json"),
        script.get(f"{API}sensors/"),
        script.get("/api/v1/sites/other/alarms/"),
        script.post(OWN),
    )
    return [answer.status_code for answer in answers]


def test_each_scope_opens_what_it_says_and_no_more(site, engineer):
    create_site("Other").members.create(user=engineer.user, role=Role.VIEWER)
    at, person = f"--site={site.slug}", f"--user={engineer.user}"
    assert rights(call_command("create_token", at)) == [200, 201, 403, 404, 403]
    assert rights(call_command("create_token", at, "--read-only")) == [200, 403, 403, 404, 403]
    assert rights(call_command("create_token", person)) == [200, 201, 200, 200, 201]
    assert rights(call_command("create_token", person, "--read-only")) == [200, 403, 200, 200, 403]
    limited = call_command("create_token", person, at)
    assert rights(limited) == [200, 201, 200, 404, 403]
    site.members.all().delete()
    assert rights(limited) == [404, 404, 404, 404, 403]


@pytest.mark.parametrize(("tokens", "page"), [(OWN, "/account/tokens/"), (f"{API}tokens/", "/sites/test-mine/tokens/")])
def test_tokens_are_made_listed_and_revoked_by_page_and_api(member, tokens, page):
    chief = member(Role.ADMINISTRATOR)
    shown = chief.post(page, {"name": "Paged", "read_only": "on"})
    made = chief.post(tokens, {"name": "Posted", "read_only": True}).json()
    secrets = [shown.context["secret"], made["token"]]
    assert "no-store" in shown["Cache-Control"]
    assert [rights(secret)[:2] for secret in secrets] == [[200, 403]] * 2
    listed = chief.get(tokens).json()["results"]
    assert all(one["used_at"] and one["created_by"] == chief.user.username for one in listed)
    assert not any(secret in f"{listed}{chief.get(page).text}{list(Token.objects.values())}" for secret in secrets)

    chief.post(page, {"remove": listed[0]["id"]})
    assert chief.delete(f"{tokens}{made['id']}/").status_code == 204
    assert [rights(secret)[0] for secret in secrets] == [401, 401]


def test_a_persons_token_is_theirs_alone(site, engineer, member):
    chief, other = member(Role.ADMINISTRATOR), create_site("Other")
    assert engineer.post(OWN, {"site": other.slug}).status_code == 400
    assert engineer.post("/account/tokens/", {"site": other.pk}).context["secret"] is None
    made = engineer.post(OWN, {"site": site.slug}).json()
    for tokens, page in ((OWN, "/account/tokens/"), (f"{API}tokens/", "/sites/test-mine/tokens/")):
        assert chief.get(tokens).json()["count"] == 0
        assert chief.delete(f"{tokens}{made['id']}/").status_code == 404
        chief.post(page, {"remove": made["id"]})
    assert rights(made["token"])[0] == 200


def test_use_is_written_once_in_five_minutes(site):
    script = holding(call_command("create_token", site=site.slug))

    def writes():
        with CaptureQueriesContext(connection) as queries:
            assert script.get(f"{API}alarms/").status_code == 200
        return sum(query["sql"].startswith("UPDATE") for query in queries)

    assert [writes(), writes()] == [1, 0]
    Token.objects.update(used_at=F("used_at") - timedelta(minutes=5, seconds=1))
    assert [writes(), writes()] == [1, 0]


def test_commands_list_and_revoke_every_kind(site, engineer):
    camera = site.cameras.create(zone=site.fire_zones.create(name="Belt", changed_time=0), name="Drive")
    feed, link = holding(call_command("create_token", site=site.slug)), create_display(site, "Lamp room", "chief")[1]

    def report(secret):
        return holding(secret).post(f"{API}fire/edge/briefing/", {"camera": "Drive"}, "application/json").status_code

    secret = renew_token(camera)
    assert [feed.get(f"{API}alarms/").status_code, Client().get(link).status_code, report(secret)] == [200] * 3
    call_command("list_tokens", site=site.slug, stdout=(printed := io.StringIO()))
    rows = list(csv.DictReader(io.StringIO(printed.getvalue())))
    assert [row["name"] for row in rows if row["used_at"]] == ["", "Lamp room", "Drive"]
    for row in rows:
        call_command("revoke_token", row["id"])
    assert [feed.get(f"{API}alarms/").status_code, Client().get(link).status_code, report(secret)] == [401, 404, 401]
    with pytest.raises(CommandError, match="There is no token"):
        call_command("revoke_token", rows[0]["id"])

    secret = renew_token(camera)
    engineer.delete(f"{API}fire/cameras/{camera.pk}/token/")
    assert report(secret) == 401
    secret = renew_token(camera)
    engineer.post(f"/sites/test-mine/fire/cameras/{camera.pk}/", {"revoke": ""})
    assert report(secret) == 401


@pytest.mark.parametrize("path", ["/display/s3cr3t/now/", "/setup/s3cr3t/", "/invitation/MQ/d4-s3cr3t/"])
def test_the_log_holds_no_link(settings, path):
    formatter = logging.config.DictConfigurator({}).configure_formatter(dict(settings.LOGGING["formatters"]["plain"]))
    line = formatter.format(logging.makeLogRecord({"msg": "Service Unavailable: %s", "args": (path,)}))
    assert "s3cr3t" not in line and path[:7] in line
