import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from apps.alarms.alerts import raise_alert
from apps.alarms.answers import acknowledge
from apps.dashboard import wall
from apps.dashboard.displays import create_display
from apps.feeds.heartbeats import WATCHDOG, beat
from apps.sensors.readings import now_ms
from apps.sites.models import Role
from benchmarks.servers import wait_for
from tests.dashboard.test_home import feed
from tests.history import add_sensor


@pytest.fixture
def link(site, monkeypatch, running):
    wall._frames.clear()
    monkeypatch.setattr(wall, "SHARED_FOR", 0)
    monkeypatch.setattr(wall, "FRESH_FOR", 0)
    add_sensor(site, name="<b>上隅角</b>")
    feed(site, "T1", [0.2, 0.2], minutes_ago=1)
    return create_display(site, "Control room", "Anna")[1]


def frame(link):
    return Client().get(link + "now/").json()


def test_a_link_shows_the_wall_and_nothing_else_until_it_is_revoked(site, link, member):
    screen = Client()
    assert screen.get(link).status_code == 200 and "&lt;b&gt;上隅角" in frame(link)["html"]
    feed(site, "T1", [1.5])
    alarm = site.alarms.first()
    for url in (alarm.get_absolute_url(), site.get_absolute_url()):
        assert screen.post(url)["Location"].startswith("/sign-in/")
    assert screen.post(link).status_code == 405 and link.split("/")[2] not in site.displays.get().digest

    administrator = member(Role.ADMINISTRATOR)
    other = administrator.post("/api/v1/sites/test-mine/displays/", {"name": "Lamp room"}).json()["link"]
    administrator.post("/sites/test-mine/displays/", {"remove": site.displays.first().pk})
    assert (screen.get(link + "now/").status_code, screen.get(other + "now/").status_code) == (404, 200)


def test_a_warning_and_an_alarm_sound_differently_until_they_are_acknowledged(site, link, engineer):
    assert frame(link)["tone"] == ""
    feed(site, "T1", [0.9])
    assert frame(link)["tone"] == "warning"
    acknowledge(site.alarms.get(), engineer.user)
    assert frame(link)["tone"] == ""
    feed(site, "T1", [1.5])
    assert frame(link)["tone"] == "alarm"


def test_a_fire_leads_though_every_sensor_is_normal(site, link, engineer):
    raise_alert(site, "fan", "Main fan: high risk", kind="equipment", level="advisory", time=now_ms())
    assert frame(link)["tone"] == "" and "All right" not in frame(link)["html"]
    raise_alert(site, "fire", "Fire at the belt head", kind="fire", level="alarm", time=now_ms())
    assert "<h1>Fire at the belt head</h1>" in frame(link)["html"] and frame(link)["tone"] == "alarm"
    assert "<h1>Fire at the belt head</h1>" in engineer.get(site.get_absolute_url()).text


def test_a_new_warning_shows_among_many_answered_alarms_and_the_worst_come_first(site, link, engineer):
    for number in range(10):
        add_sensor(site, f"Z{number}")
        feed(site, f"Z{number}", [0.2, 1.5])
    for alarm in site.alarms.all():
        acknowledge(alarm, engineer.user)
    feed(site, "T1", [0.9])
    html = frame(link)["html"]
    assert site.alarms.get(level="warning").ref in html
    assert re.findall(r'class="card (\w+)" id="sensor', html) == ["alarm"] * 10 + ["warning"]


def test_viewers_share_one_frame(link, monkeypatch):
    first = frame(link)
    monkeypatch.setattr(wall, "SHARED_FOR", 600)
    monkeypatch.setattr(wall, "STANDS_IN_FOR", 600)
    with CaptureQueriesContext(connection) as queries:
        assert frame(link) == first
    assert len(queries) == 1


def test_with_many_viewers_the_next_frame_is_made_behind_them(transactional_db, site, link, monkeypatch):
    frame(link)
    for name in ("FRESH_FOR", "STANDS_IN_FOR"):
        monkeypatch.setattr(wall, name, 600)
    feed(site, "T1", [1.5])
    with CaptureQueriesContext(connection) as queries:
        wait_for(lambda: frame(link)["tone"] == "alarm")
    assert all("display" in query["sql"] for query in queries)
    with wall._frames[site.pk, site.slug].making:  # the last one is done
        pass


def test_gas_stays_on_the_wall_when_the_equipment_cannot_be_read(site, link, monkeypatch):
    monkeypatch.setattr("apps.equipment.summary.summary", lambda site: 1 / 0)
    feed(site, "T1", [1.5])
    assert frame(link)["tone"] == "alarm" and "Could not be read" in frame(link)["html"]


def test_the_screen_sounds_and_says_when_it_cannot_be_trusted(site, link, page, live_server):
    page.goto(live_server.url + link)
    expect(page.locator("h1")).to_have_text("All right")
    expect(page.locator("#dead")).to_be_hidden()
    feed(site, "T1", [1.5])
    expect(page.locator("body")).to_have_attribute("data-sound", "alarm")
    page.click("#hush")
    expect(page.locator("body")).to_have_attribute("data-sound", "")
    beat(WATCHDOG, 0)
    expect(page.locator("#dead")).to_contain_text("The watchdog is not running")
    expect(page.locator("body")).to_have_attribute("data-sound", "alarm")
    page.context.set_offline(True)
    expect(page.locator("#dead")).to_contain_text("NO CONNECTION")
    site.displays.all().delete()
    page.context.set_offline(False)
    expect(page.locator("#dead")).to_contain_text("SIGNED OUT")
