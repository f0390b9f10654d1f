import csv
import io
import threading
from unittest.mock import Mock

import pytest
from django.core.management import call_command
from django.db import connection

from apps.alarms.ingest import ingest
from apps.feeds.management.commands import watchdog
from apps.feeds.models import Outage
from apps.fire import events
from apps.fire.cameras import watch_cameras
from apps.fire.judging import Round, judge_live, judge_zones
from apps.fire.models import Zone
from apps.fire.summary import summary
from apps.fire.zones import save_zone
from apps.pictures.models import Picture
from apps.sensors.readings import Readings, now_ms
from apps.sites.models import Role
from apps.sites.sites import create_site
from apps.sites.tokens import create_token
from minesafety.fusion.scoring import judge_sensors
from tests.fire.conftest import API, air, feed
from tests.fire.scenes import BOX, sighting
from tests.history import MINUTE, START, upload


def states(site):
    return [(row.level, row.state) for row in summary(site)]


def test_live_readings_raise_one_event_that_latches_until_a_person_closes_it(site, zone, member, run_jobs):
    now = now_ms()
    feed(site, now - 20 * MINUTE)
    judge_zones()
    feed(site, now, minutes=20, burning=0)
    judge_zones()
    run_jobs()
    event, alert = site.fire_events.get(), site.alerts.get(kind="fire")
    assert event.is_open and event.shares == pytest.approx({"temperature": 0.875, "smoke": 0.125}, abs=1e-3)
    assert (alert.level, alert.is_open, alert.notifies) == ("alarm", True, True)
    assert states(site) == [("alarm", "Fire · dead: Drive")]

    operator = member(Role.OPERATOR)
    assert operator.post(f"{API}events/{event.pk}/close/", {"outcome": "out"}).status_code == 400
    assert operator.post(f"{API}events/{event.pk}/close/", {"outcome": "fire"}).json()["closed_by"] == "user1"
    Zone.objects.update(progress={})
    judge_zones()
    run_jobs()
    alert.refresh_from_db()
    assert site.fire_events.count() == 1 and not alert.is_open and alert.acknowledged_by == operator.user


def test_a_fire_that_goes_on_after_its_closing_is_raised_again(site, zone):
    now = now_ms()
    feed(site, now)
    judge_zones()
    events.close(site.fire_events.get(), None, "false_alarm")
    site.fire_events.update(closed_time=now - 11 * MINUTE, start_time=now - 14 * MINUTE)
    spell = site.fire_events.get().spell
    for last, count in [(now - 5 * MINUTE, 1), (now, 2), (now, 2)]:
        events.record(site, zone, type(spell)(spell.start, last, 1, spell.strengths), "live", [])
        assert site.fire_events.count() == count


def test_readings_that_arrive_late_and_out_of_order_are_judged(site, zone):
    now = now_ms()
    feed(site, now, burning=0)
    judge_zones()
    feed(site, now - 120 * MINUTE)
    judge_live(zone := Zone.objects.get(), Round([zone], now + 11 * MINUTE))
    assert site.fire_events.get().origin == "live"


def test_a_sensors_own_limit_alarms_alone_and_a_dead_input_is_shown(site, zone):
    now = now_ms()
    feed(site, now - 10_000, burning=0)
    ingest(site, {"C": Readings.of([now], [30]), "S": Readings.of([now], [float("nan")], 2)})
    judge_zones()
    assert site.alarms.filter(level="alarm").exists() and not site.fire_events.exists()
    assert states(site) == [("attention", "Dead: S, Drive")]


def test_imported_history_is_judged_by_itself_and_pages_nobody(site, zone, run_jobs):
    judge_zones()
    run_jobs()
    for sensor in site.sensors.all():
        upload(sensor, Readings.join([air(START)[sensor.tag], air(START + 600 * MINUTE)[sensor.tag]]))
    judge_zones()
    run_jobs()
    assert [event.origin for event in site.fire_events.all()] == ["history"] * 2
    assert list(site.alerts.filter(kind="fire").values_list("level", "notifies")) == [("advisory", False)]
    call_command("export_fire_events", site=site.slug, stdout=(out := io.StringIO()), stderr=io.StringIO())
    rows = list(csv.DictReader(out.getvalue().splitlines()))
    assert [(row["start"][11:16], row["smoke"]) for row in rows] == [("07:58", "0.125"), ("17:58", "0.125")]


def test_a_calm_week_is_judged_again_only_when_its_readings_or_the_rule_change(site, zone, monkeypatch):
    def judged():
        judging.reset_mock()
        call_command("export_fire_events", site=site.slug, stdout=io.StringIO(), stderr=io.StringIO())
        return judging.call_count, site.fire_events.count()

    monkeypatch.setattr("apps.fire.judging.judge_sensors", judging := Mock(wraps=judge_sensors))
    for sensor in site.sensors.all():
        upload(sensor, air(START, burning=0)[sensor.tag])
    assert [judged(), judged()] == [(1, 0), (0, 0)]
    save_zone(Zone.objects.get(), None, rises={"temperature": 2.5})
    assert [judged(), judged()] == [(1, 0), (0, 0)]
    for sensor in site.sensors.all():
        upload(sensor, air(START)[sensor.tag])
    assert judged() == (1, 1)


def test_a_camera_alone_asks_for_verification_until_it_is_accepted(site, zone, edge, engineer):
    first = edge("sightings", sighting("a")).json()["event"]
    assert site.alerts.get().level == "warning" and "Yes, it is a fire" in engineer.get(summary(site)[0].url).text
    assert engineer.post(f"{API}events/{first}/confirm/").json()["level"] == site.alerts.get().level == "alarm"
    engineer.post(f"{API}events/{first}/close/", {"outcome": "planned"})
    assert not Picture.objects.exists()

    engineer.patch(f"{API}cameras/{site.cameras.get().pk}/", {"is_accepted": True}, "application/json")
    second = engineer.get(f"{API}events/{edge('sightings', sighting('b')).json()['event']}/").json()
    assert second["id"] != first and (second["level"], second["shares"]) == ("alarm", {"video": 1})
    assert (
        second["pictures"][0]["boxes"] == [BOX]
        and engineer.get(second["pictures"][0]["url"]).content[:2] == b"\xff\xd8"
    )


def test_sensors_that_agree_raise_a_cameras_event_to_an_alarm(site, zone, edge, engineer):
    url = f"/sites/test-mine/fire/events/{edge('sightings', sighting('a')).json()['event']}/"
    feed(site, now_ms())
    judge_zones()
    assert site.fire_events.get().shares.keys() == {"video", "temperature", "smoke"}
    assert site.alerts.get(kind="fire").level == "alarm"
    assert engineer.post(url, {"outcome": "false_alarm", "level": "warning"}).status_code == 400


def test_a_false_alarms_first_and_latest_pictures_become_hard_negatives(site, zone, edge, engineer):
    for index, key in enumerate("abcc"):
        event = edge("sightings", sighting(key, shade=30 * index)).json()["event"]
    assert site.sightings.count() == 3
    engineer.post(f"{API}events/{event}/close/", {"outcome": "false_alarm"})
    assert [picture.boxes for picture in Picture.objects.all()] == [[], []]


def test_a_broken_picture_or_clock_loses_no_fire_and_nonsense_is_refused(site, zone, edge):
    assert edge("sightings", sighting("a", picture="!?", last=2**44, detector=99)).status_code == 201
    event = site.fire_events.get()
    assert event.last_time <= now_ms() and event.needs_verification and not event.stills
    for wrong in ({"strengths": {"video": 0}}, {"strengths": {"x": 1}}, {"score": "nan"}, {"boxes": [[1]]}):
        assert edge("sightings", sighting("b", **wrong)).status_code == 400
    assert edge("sightings", sighting("b", camera="Other")).status_code == 404


def test_a_camera_that_dies_is_an_alert_of_its_own(site, zone, edge):
    for fault, count in [("", 0), ("No pictures arrive", 1), ("", 0)]:
        edge("briefing", {"camera": "Drive", "fault": fault})
        watch_cameras()
        assert site.alerts.filter(kind="fire", cleared_time=None).count() == count
    site.cameras.update(heard_time=now_ms() - MINUTE)
    Outage.objects.create(start_time=now_ms() - MINUTE, end_time=now_ms())
    watch_cameras()
    assert not site.alerts.filter(cleared_time=None).exists()  # it was the server that was away
    Outage.objects.all().delete()
    watch_cameras()
    assert site.alerts.get(cleared_time=None).detail == "Its edge process is silent"


def test_a_cameras_token_serves_that_camera_and_nothing_else(site, zone, engineer, client):
    def status(token, url, camera="Drive"):
        headers = {"Authorization": f"Token {token}"}
        return client.post(url, {"camera": camera}, "application/json", headers=headers).status_code

    first = call_command("camera_token", "drive", site=site.slug, stdout=io.StringIO())
    token = engineer.post(f"{API}cameras/{site.cameras.get().pk}/token/").json()["token"]
    call_command("fire_zone", "Pump", site=site.slug, cameras=["Sump"], stderr=io.StringIO())
    briefing, elsewhere = f"{API}edge/briefing/", f"/api/v1/sites/{create_site('Other').slug}/fire/edge/briefing/"
    assert [status(one, briefing) for one in (token, first, create_token(site=site))] == [200, 401, 403]
    assert status(token, briefing, "Sump") == 403 and status(token, elsewhere) == 404
    assert status(token, "/api/v1/sites/test-mine/readings/") == 401


def test_the_watchdog_judges_zones_with_no_worker_running(transactional_db, site, zone, monkeypatch):
    def once(action, *_):
        if threading.current_thread().name.endswith("judge_zones"):
            action()
            connection.close()
            judged.set()

    judged = threading.Event()
    feed(site, now_ms())
    monkeypatch.setattr(watchdog, "repeat", once)
    watchdog.Command().run()
    assert judged.wait(30) and site.fire_events.get().level == "alarm"


def test_zones_through_the_api_and_the_command(site, zone, engineer, edge):
    def patch(**body):
        return engineer.patch(f"{API}zones/{zone.pk}/", body, "application/json")

    changed = patch(matrices={"gases": [[1, 0.33], [3, 1]]}, sensors=["S", "C"]).json()
    assert changed["weights"]["gases"]["weights"] == pytest.approx({"smoke": 0.25, "co": 0.75})
    assert changed["sensors"] == ["C", "S"]
    for wrong in (
        {"sensors": ["X"]},
        {"rises": {"co": 0}},
        {"limits": {"x": 1}},
        {"rule": "x"},
        {"matrices": {"all": 1}},
    ):
        assert patch(**wrong).status_code == 400
    assert engineer.post(f"{API}zones/", {"name": "belt"}, "application/json").status_code == 400
    call_command("fire_zone", "Pump", site=site.slug, sensors=["T"], cameras=["drive"], stderr=io.StringIO())
    pump = site.cameras.get().zone
    edge("sightings", sighting("a"))
    assert pump.name == "Pump" and engineer.delete(f"{API}zones/{pump.pk}/").status_code == 204
    assert states(site)[0] == ("warning", "Verify flame")


@pytest.mark.parametrize(("delay", "age", "is_dead"), [(600, 5 * MINUTE, False), (5, MINUTE, True)])
def test_an_input_is_dead_once_its_own_feeds_delay_has_passed(site, zone, delay, age, is_dead):
    zone.cameras.all().delete()
    feed(site, now_ms() - age, burning=0)
    site.sensors.update(fed_by=site.feeds.create(kind="folder", delay_seconds=delay).pk)
    judge_zones()
    assert states(site) == [("attention", "Not watched: no input is live") if is_dead else ("", "No signs of fire")]
