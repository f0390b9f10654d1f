import pytest
from django.core.management import CommandError, call_command

from apps.alarms.notifications.services import service_name
from apps.sites.models import Role
from minesafety.encryption import decrypt
from minesafety.refusal import Refusal
from tests.alarms.live import API, PAGES


def test_only_an_administrator_sets_a_destination_and_its_secret_never_comes_back(site, member, webhook):
    administrator, engineer = member(Role.ADMINISTRATOR), member(Role.ENGINEER)
    fields = {"name": "Pager", "url": webhook.url, "least_level": "alarm", "step": 0}
    assert {engineer.post(url, fields).status_code for url in (f"{API}/destinations/", f"{PAGES}/notifications/")} == {
        403
    }
    answers = [
        administrator.post(f"{API}/destinations/", fields),
        administrator.post(f"{PAGES}/notifications/", fields),
    ]
    assert "already a destination" in answers[1].text
    pk = answers[0].json()["id"]
    administrator.post(f"{PAGES}/notifications/{pk}/", fields | {"url": "", "least_level": "warning"})
    stored = site.destinations.get()
    assert (decrypt(stored.url, "It"), stored.least_level) == (webhook.url, "warning")

    webhook.status = 401
    with pytest.raises(CommandError, match="stays in the outbox") as failure:
        call_command("send_test_message", "Pager", site="test-mine")
    shown = (f"{PAGES}/notifications/", f"{PAGES}/notifications/{pk}/", f"{API}/destinations/", f"{API}/alarm-log/")
    answers += map(administrator.get, shown)
    assert "Failing" in answers[2].text and "401" in answers[2].text
    assert "s3cr3t" not in "".join([str(failure.value), *(answer.text for answer in answers)])

    webhook.status = 200
    assert administrator.post(f"{API}/destinations/{pk}/test/").json()["waiting"] == 2
    call_command("send_test_message", "Pager", site="test-mine")
    assert [message["title"] for message in webhook.received] == ["[Test mine] Test message"]
    administrator.delete(f"{API}/destinations/{pk}/")
    assert not site.destinations.exists() and "Removed the destination" in site.alarm_events.last().text


@pytest.mark.parametrize("scheme", ["syslog", "DBus", "gnome", "macosx", "windows", "blink1", "cups", "mqtt", "file"])
def test_a_scheme_that_acts_on_the_server_or_on_plant_is_refused(scheme):
    with pytest.raises(Refusal, match="Only e-mail, webhooks"):
        service_name(f"{scheme}://")


@pytest.mark.parametrize("option", ["pgppub", "PGPprv", "%74emplate", "optional"])
def test_an_option_that_reads_files_or_hides_failures_is_refused(mail, tmp_path, option):
    with pytest.raises(Refusal, match="is not allowed"):
        service_name(f"{mail.url}&{option}={tmp_path}")


def test_a_mistyped_address_is_explained(webhook):
    for url, hint in (
        ("deputy@mine.example", "starts like"),
        (f"{webhook.url}\n{webhook.url}", "one line"),
        (webhook.url.replace("json", "https"), "jsons://"),
        (webhook.url.replace("json", "http"), "json://"),
        ("json://", "incomplete"),
    ):
        with pytest.raises(Refusal, match=hint):
            service_name(url)
