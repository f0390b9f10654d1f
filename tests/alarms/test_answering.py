"""Answering alarms through the pages, the API and the commands."""

import csv
import io

from django.core.management import call_command
from playwright.sync_api import expect

from apps.alarms.alerts import clear_alert
from apps.sites.models import Role
from tests.alarms.live import API, PAGES, alert, feed
from tests.history import START, add_sensor, each_minute, upload


def test_an_operator_answers_and_shelves_an_alert_through_the_api(site, member, engineer):
    operator, url = member(Role.OPERATOR), f"{API}/alerts/{alert(site).pk}"
    plan = {"subject": "equipment", "text": "Ring the fitter"}
    assert operator.post(f"{API}/action-plans/", plan).status_code == 403
    assert engineer.post(f"{API}/action-plans/", plan).status_code == 201
    engineer.patch(f"{API}/alarm-timings/", {"longest_shelf_minutes": 20}, "application/json")

    assert "1 to 20 minutes" in operator.post(f"{url}/shelf/", {"minutes": 30, "reason": "Repair"}).json()["detail"]
    assert operator.post(f"{url}/shelf/", {"minutes": 20, "reason": "Repair"}).json()["state"] == "shelved"
    operator.delete(f"{url}/shelf/")
    assert [row["state"] for row in operator.get(f"{API}/alarms/standing/").json()["results"]] == ["unacknowledged"]
    answer = operator.post(f"{url}/acknowledge/", {"action": "Tightened it"}).json()
    assert (answer["state"], answer["plan"]) == ("acknowledged", "Ring the fitter")
    assert [(event["kind"], event["user"]) for event in answer["events"]] == [
        ("raised", None),
        *((kind, operator.user.username) for kind in ("shelved", "unshelved", "acknowledged", "action")),
    ]


def test_an_engineer_writes_a_plan_and_an_operator_shelves_on_the_pages(site, member, engineer):
    operator, url = member(Role.OPERATOR), alert(site).get_absolute_url()
    engineer.post(f"{PAGES}/action-plans/", {"subject": "equipment", "text": "Ring <b>Li"})
    engineer.post(f"{PAGES}/action-plans/", {"timings": "", "escalate_minutes": 5, "longest_shelf_minutes": 20})
    assert "Ring &lt;b&gt;Li" in operator.get(url).text
    assert "1 to 20 minutes" in operator.post(url, {"shelve": "", "minutes": "soon", "reason": "Repair"}).text
    assert "Shelved until" in operator.post(url, {"shelve": "", "minutes": 20, "reason": "Repair"}, follow=True).text
    engineer.post(f"{PAGES}/action-plans/{site.action_plans.get().pk}/", {"remove": ""})
    page = operator.post(url, {"unshelve": ""}, follow=True).text
    assert "Ring" not in page and "Unacknowledged" in page and site.alarm_events.filter(kind="settings").count() == 3


def test_the_handover_lists_what_is_open_and_what_lacks_a_cause(site, member):
    operator, gas = member(Role.OPERATOR), add_sensor(site)
    upload(add_sensor(site, "OLD"), each_minute([1.2] + [0.1] * 60))
    feed(gas, [1.2] + [0.1] * 60)
    operator.post(gas.alarms.get().get_absolute_url())
    alert(site)

    handed = operator.post(f"{API}/handover/", {"note": "Watch the <fan>"}).json()
    assert [row["title"] for row in handed["standing"]] == ["Main fan vibrates"]
    assert [row["sensor"] for row in handed["missing_causes"]] == ["T1"]
    assert handed["notes"][0]["text"] == "Watch the <fan>\n1 open, 1 to acknowledge, 1 with no cause."
    operator.post(f"{PAGES}/alarms/answer/", {"ref": gas.alarms.get().ref, "cause": "Blasting"})
    page = operator.get(f"{PAGES}/handover/").text
    assert "lacks a cause" in page and "Watch the &lt;fan&gt;" in page


def test_answering_several_leaves_out_one_that_has_risen_and_refuses_strangers(site, engineer):
    refs = [alert(site, key).ref for key in ("fan", "pump")]
    alert(site, "pump", "alarm", "Pump")
    assert "has risen" in engineer.post(f"{PAGES}/alarms/answer/", {"ref": refs}, follow=True).text
    assert [one.key for one in site.alerts.filter(acknowledged_at=None)] == ["pump"]
    for wrong in ("alert-999-alarm", "alert", "site-1", "alarm-²", "alarm-" + "9" * 30):
        assert "names no alarm" in engineer.post(f"{PAGES}/alarms/answer/", {"ref": wrong}).text


def test_an_answer_to_one_that_has_risen_is_refused_and_its_words_are_kept(site, engineer):
    alert(site, "pump")
    risen = alert(site, "pump", "alarm", "Pump")
    page = engineer.post(risen.get_absolute_url(), {"level": "warning", "cause": "A <loose> guard"}).text
    assert "has risen" in page and ">A &lt;loose&gt; guard</textarea>" in page and 'name="level" value="alarm"' in page
    assert site.alerts.get().acknowledged_at is None


def test_alerts_and_the_log_are_exported_as_text(site, engineer, capsys):
    silent = alert(site, "silent", title="=T1 is silent", kind="silent", sensor=add_sensor(site))
    clear_alert(site, "silent", START + 60_000)
    alert(site)
    engineer.post(silent.get_absolute_url(), {"cause": "=Cable cut"})

    def exported(command, file):
        call_command(command, site="test-mine", sensor="T1")
        printed = capsys.readouterr().out
        assert printed == engineer.get(f"{API}/{file}?sensor=T1").getvalue().decode()
        return list(csv.DictReader(io.StringIO(printed)))

    [row] = exported("export_alerts", "alerts.csv")
    assert (row["title"], row["end"], row["state"]) == ("'=T1 is silent", "2026-03-14T08:01:00+00:00", "normal")
    log = exported("export_alarm_log", "alarm-log.csv")
    assert [row["event"] for row in log] == ["raised", "cleared", "acknowledged", "cause"]
    assert (log[-1]["user"], log[-1]["sensor"], log[-1]["text"]) == (engineer.user.username, "T1", "'=Cable cut")
    assert "“loud” is not a kind" in engineer.get(f"{API}/alerts/?kind=loud").json()["detail"]
    assert "Cable cut" in engineer.get(f"{PAGES}/alarm-log/").text


def test_an_alarm_that_arrives_while_one_is_being_answered_is_not_answered_unseen(site, engineer_page, live_server):
    page, sensor = engineer_page, add_sensor(site)
    feed(sensor, [1.2])
    page.goto(f"{live_server.url}{PAGES}/alarms/")
    page.get_by_label("Tick all").check()
    page.get_by_label("Cause").fill("Roof fall")
    alert(site)
    expect(page.get_by_role("link", name="Main fan vibrates")).to_be_visible()
    page.get_by_role("button", name="Acknowledge ticked").click()
    expect(page.get_by_text("2 open · 1 to acknowledge")).to_be_visible()
    assert sensor.alarms.get().cause.startswith("Roof fall")
