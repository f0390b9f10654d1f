import math
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

from apps.alarms.ingest import ingest
from apps.sensors.readings import Quality, Readings, now_ms, to_ms
from tests.history import MINUTE, START, add_sensor, each_minute, upload


def traces(client, **query):
    figure = client.get("/sites/test-mine/curves/chart.json", query).json()
    return {trace["name"]: trace for trace in figure["data"]}


def test_the_line_breaks_at_gaps_and_faults(site, engineer):
    sensor = add_sensor(site)
    upload(sensor, each_minute([0.1, 0.2, 0, 0.3, 0.4, math.nan], [0, 0, Quality.BAD, 0, 0, Quality.OVER_RANGE]))
    upload(sensor, each_minute([0.9], first=30))
    drawn = traces(engineer)
    assert drawn["T1"]["y"] == [0.1, 0.2, None, None, 0.3, 0.4, None, None, 0.9, None, None]
    assert (drawn["Bad reading"]["y"], drawn["Reading"]["y"]) == ([0], [0.9])
    assert drawn["Over range"]["y"][0] > sensor.alarm
    assert drawn["No data"]["x"][5:8:2] == ["2026-03-14T08:04:00", "2026-03-14T08:30:00"]


def test_a_change_only_value_holds_for_its_stated_age(site, engineer):
    upload(add_sensor(site, hold_seconds=600), Readings.of(START + MINUTE * np.array([0, 9, 40]), [0.1, 0.2, 0.3]))
    line = traces(engineer)["T1"]
    assert list(zip([time[11:16] for time in line["x"]], line["y"], strict=True))[:4] == [
        ("08:00", 0.1),
        ("08:09", 0.2),
        ("08:19", 0.2),
        ("08:19", None),
    ]


def test_a_period_with_no_readings_is_all_gap(site, engineer):
    upload(add_sensor(site), each_minute([0.1, 0.2]))
    drawn = traces(engineer, **{"from": "2020-01-01", "to": "2020-01-02"})
    assert (drawn["T1"]["y"], drawn["No data"]["x"][2]) == ([], "2020-01-02T00:00:00")


def test_a_period_with_no_end_shows_a_feeds_silence_up_to_now(site, engineer):
    add_sensor(site)
    ingest(site, {"T1": Readings.of(now_ms() - MINUTE * np.array([61, 60]), [0.2, 0.3])})
    corners = traces(engineer, **{"from": str(np.datetime64(now_ms() - 90 * MINUTE, "ms"))})["No data"]["x"]
    assert np.datetime64(max(corners), "ms").astype(int) >= now_ms() - MINUTE


def test_zooming_fetches_single_readings_and_the_address_shares_the_view(site, engineer_page, live_server):
    page, name = engineer_page, '<a href="/">%{y}</a>'
    upload(add_sensor(site, name=name), each_minute(np.arange(100_000) % 7 / 10))
    page.goto(f"{live_server.url}/sites/test-mine/curves/")
    assert page.locator(".annotation-text").first.text_content() == f"T1 {name}"

    points = "document.querySelector('.chart').data[1].x.length"
    assert page.evaluate(points) < 3100
    page.get_by_role("button", name="Last hour").click()
    page.wait_for_function(f"() => {points} < 70")
    box = page.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 100, steps=4)
    page.mouse.up()
    page.wait_for_function(f"() => {points} < 20")

    zoomed = page.evaluate(points)
    assert "from=2026-05-22" in page.get_by_role("link", name="Download readings").get_attribute("href")
    page.reload()
    page.locator(".nsewdrag").wait_for()
    assert page.evaluate(points) == zoomed
    page.clock.set_fixed_time(START / 1000)  # Plotly allows 300 ms, which a busy browser can take over one click
    page.mouse.dblclick(box["x"] + 300, box["y"] + 100)
    page.wait_for_function(f"() => {points} > 1000")


def test_the_pages_of_a_fed_sensor_and_its_open_alarm_follow_the_gas(site, engineer_page, live_server):
    page, sensor, now = engineer_page, add_sensor(site), now_ms()
    ingest(site, {"T1": Readings.of(now - MINUTE * np.array([4, 3]), [0.2, 0.9])})
    page.clock.install()
    for url, ago, value in ((sensor.get_absolute_url(), 2, 0.93), (site.alarms.get().get_absolute_url(), 1, 0.97)):
        page.goto(live_server.url + url)
        page.locator(".nsewdrag").wait_for()
        ingest(site, {"T1": Readings.of([now - ago * MINUTE], [value])})
        page.clock.fast_forward(30_000)
        expect(page.locator(".facts")).to_contain_text(f"{value} %")
        page.wait_for_function(f"() => document.querySelector('.chart').data[1].y.includes({value})")
    page.goto(live_server.url + sensor.get_absolute_url())
    page.clock.fast_forward(20 * MINUTE)
    page.get_by_role("button", name="Last hour").click()
    since = to_ms(site.parse_time(parse_qs(urlsplit(page.url).query)["from"][0]))
    assert -41 <= (since - now) / MINUTE < -39  # the newest reading was a minute old
