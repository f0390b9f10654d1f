"""The main job as an engineer does it, against a real `serve` on a new data folder."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from benchmarks.servers import Installation
from tests.test_main_job import DAY, FILES, check_alarms, check_day, rows_of

PATIENCE = 300_000  # ms


def drawn(page, chart=".chart"):
    """The figure, once the chart has one and is fetching no other."""
    is_ready = "chart => { const one = document.querySelector(chart); return one?.figure && one.ariaBusy == 'false' }"
    page.wait_for_function(is_ready, arg=chart)
    return page.locator(chart).first.evaluate("chart => chart.figure")


def go_to(page, section, within=None):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    if within:
        page.get_by_role("navigation", name="Pages of this section").get_by_role("link", name=within).click()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path().read_bytes()


def set_up(page, server):
    page.goto(server.setup_link)
    page.get_by_label("Username").fill("li")
    for field in page.locator("[type=password]").all():
        field.fill("seam-and-goaf")
    page.get_by_role("button", name="Create administrator").click()
    page.get_by_label("Name", exact=True).fill("Longwall")
    page.get_by_label("Time zone").select_option("UTC")
    page.get_by_role("button", name="Create site").click()
    assert page.request.get(server.setup_link).status == 404


def upload(page, folder):
    page.get_by_role("link", name="Import files").click()
    page.locator("#files").set_input_files([folder / name for name in FILES])
    page.get_by_role("button", name="Upload").click()
    assert drawn(page)["data"]
    page.get_by_role("button", name="Confirm and import").click()
    page.get_by_role("heading", name="Import finished").wait_for()


def zoom_to_single_readings(page):
    go_to(page, "Gas")
    figure = drawn(page)
    curves = {trace["name"]: trace for trace in figure["data"]}
    assert max(filter(None, curves["009A13"]["y"])) == pytest.approx(2.525, abs=0.00051)
    assert len(figure["layout"]["shapes"]) == 8  # two limits for each methane sensor
    assert all(trace["x"] for trace in figure["data"] if trace["name"] == "No data")
    for _ in range(3):
        box, before = page.locator(".nsewdrag").first.bounding_box(), page.url
        page.mouse.move(box["x"] + 0.88 * box["width"], box["y"] + 40)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.97 * box["width"], box["y"] + 40, steps=4)
        page.mouse.up()
        page.wait_for_url(lambda url, before=before: url != before)
        figure = drawn(page)
    curve = next(trace for trace in figure["data"] if trace["name"] == "044A02")
    minutes = [int(time[14:16]) for time, value in zip(curve["x"], curve["y"], strict=True) if value is not None]
    assert curve["mode"] == "lines+markers"
    assert {(later - earlier) % 60 for earlier, later in pairwise(minutes)} == {2}


def find_the_spikes(page, shared):
    go_to(page, "Alarms")
    page.get_by_role("combobox", name="Level").select_option("alarm")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url(re.compile("level=alarm"))
    rows = page.locator("tbody tr").all_inner_texts()
    for spike in rows_of((shared / "data/longwall/spikes-2017.csv").read_text()):
        words = (spike["start"][:10], spike["sensor"], spike["peak"][:3], "Historical")
        assert any(all(word in row for word in words) for row in rows), spike
    check_alarms(rows_of(download(page, "Download alarms").decode()), shared)


def train(page):
    go_to(page, "Gas", "Forecast")
    page.get_by_label("Model").select_option("scba")
    page.get_by_role("button", name="Train forecast").click()
    expect(page.locator("progress")).to_be_visible()
    page.wait_for_function("() => document.querySelector('#loss')?.figure?.data.some(trace => trace.y?.length)")
    page.get_by_role("heading", name="In 20 minutes", exact=True).wait_for()
    assert {"Forecast", "90% band"} <= {trace["name"] for trace in drawn(page, "#forecast")["data"]}
    expect(page.get_by_role("heading", name=re.compile(r"\d+% (closer|better) than .*no change"))).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("CNN-BiLSTM-Attention")


def test_from_the_first_link_to_a_forecast_and_a_report(page, shared, tmp_path):
    page.set_default_timeout(PATIENCE)
    with Installation(tmp_path).serve("--settings=tests.short_training") as server:
        set_up(page, server)
        upload(page, shared / "data/longwall")
        zoom_to_single_readings(page)
        find_the_spikes(page, shared)
        train(page)

        go_to(page, "Home")
        expect(page.locator("h1")).to_contain_text("Data ends at 2017-12-")
        go_to(page, "Reports")
        page.get_by_label("From").fill(f"{DAY['from']}T00:00")
        page.get_by_label("Up to").fill(f"{DAY['to']}T00:00")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("h1")).to_contain_text(DAY["from"])
        check_day(download(page, "Download PDF"), rows_of(download(page, "Readings (CSV)").decode()), shared)
        assert len(rows_of(download(page, "Alarms (CSV)").decode())) >= 3
    assert "Traceback" not in server.log.read_text()
