import pytest

from apps.sensors import store
from apps.sites.tokens import create_token
from tests.history import add_sensor

API = "/api/v1/sites/test-mine"
READING = {"sensor": "T1", "time": "2026-03-01T08:00:00Z", "value": 1.42}


@pytest.fixture
def feed(site, client):
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {create_token(site=site)}"
    return client


def post(feed, rows):
    return feed.post(f"{API}/readings/", rows, content_type="application/json")


def test_a_posted_exceedance_is_in_the_register_at_once_and_only_once(site, feed):
    sensor = add_sensor(site)
    assert [post(feed, [READING]).status_code for _ in range(2)] == [201, 201]
    (alarm,) = feed.get(f"{API}/alarms/?sensor=T1&level=alarm").json()["results"]
    assert (alarm["start"], alarm["peak"], alarm["historical"]) == ("2026-03-01T08:00:00+00:00", 1.42, False)
    assert len(store.read(sensor)) == 1


def test_valid_rows_are_stored_and_the_others_listed(site, feed):
    faults = [{"value": "high"}, {"time": "noon"}, {"time": "2199-01-01"}, {"sensor": 7}, {"quality": "fine"}]
    response = post(feed, [READING, *(READING | fault for fault in faults), []])
    assert (response.status_code, response.json()["stored"]) == (400, 1)
    assert [row["index"] for row in response.json()["refused"]] == [1, 2, 3, 4, 5, 6]
    assert (site.sensors.get().last_value, site.sensors.get().needs) == (1.42, "Kind unknown")


def test_no_value_is_a_bad_reading(site, feed):
    post(feed, [READING | {"value": None}])
    assert (site.sensors.get().last_value, site.sensors.get().last_quality_word) == (None, "bad")


def test_a_feed_token_does_nothing_else(feed):
    assert feed.get(f"{API}/sensors/").status_code == 403
