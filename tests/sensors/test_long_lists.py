import re

import pytest

from apps.alarms.alerts import raise_alert
from apps.alarms.ingest import ingest
from apps.alarms.records import chosen_events
from apps.anomalies.sets import own_set
from apps.sensors.register import add_sensors, new_sensor
from tests.history import START, each_minute


@pytest.fixture
def sensors(site):
    return add_sensors(site, [new_sensor(site, f"T{n:02}", f"Station {n}", "methane") for n in range(60)])


def test_thresholds_are_paged_and_searched(site, sensors, engineer):
    url = f"/sites/{site.slug}/labelling/{own_set(site).pk}/thresholds/"

    def tags(query):
        return re.findall(r"Threshold of (T\d+)", engineer.get(url + query).text)

    assert tags("") + tags("?page=2") == sorted(sensors)
    assert tags("?q=station+59") == ["T59"]
    assert engineer.post(url + "?page=2", {"sensor": sensors["T59"].pk, "own": 0.3})["Location"] == url + "?page=2"


def test_one_sensors_log_has_its_alarms_and_its_alerts(site, sensors):
    ingest(site, {tag: each_minute([0.45]) for tag in ("T01", "T02")})
    raise_alert(site, "silent", "Silent", kind="silent", level="warning", time=START, sensor=sensors["T01"])
    lines = chosen_events(site, {"sensor": "T01", "kind": "raised"})
    assert [(line.entry.noun, line.entry.sensor.tag) for line in lines] == [("alert", "T01"), ("alarm", "T01")]


def test_a_long_list_of_tick_boxes_is_searched_and_keeps_what_is_ticked(site, sensors, engineer_page, live_server):
    page = engineer_page
    page.goto(f"{live_server.url}/sites/{site.slug}/calibrations/")
    page.locator("[name=sensor][value=T03]").check()
    page.get_by_label("Find a sensor").fill("station t59")
    assert page.locator(".choices label:visible strong").all_inner_texts() == ["T03", "T59"]
