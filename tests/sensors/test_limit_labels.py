from itertools import combinations

from apps.alarms.limits import edit_sensor
from apps.forecasts.current import SensorForecast
from apps.forecasts.figures import forecast_figure
from apps.sensors.charts import MOST_LABELS, limit_lines
from tests.history import MINUTE, START, add_sensor, each_minute, upload

BOXES = "(elements) => elements.map((element) => [element.textContent, element.getBoundingClientRect().toJSON()])"


def test_labels_keep_clear_of_the_curve_and_of_each_other(site, engineer_page, live_server):
    page, sensor = engineer_page, add_sensor(site, cutoff=1.0, restore=0.9)
    upload(sensor, each_minute([0.5, 40, 0.5]))  # which presses the limits into a few pixels
    site.sensors.update(limits_confirmed=False)
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto(f"{live_server.url}/sites/test-mine/curves/")
    page.locator(".chart[aria-busy=false]").wait_for()
    labels = dict(page.locator(".annotation-text").evaluate_all(BOXES)[1:])
    [(_, curves)], [(_, chart)] = (page.locator(part).evaluate_all(BOXES) for part in (".nsewdrag", ".chart"))
    assert list(labels) == ["warning 0.8", "restore 0.9", "cut-off 1", "alarm 1", "Unconfirmed:"]
    assert all(curves["right"] < box["left"] and box["right"] <= chart["right"] for box in labels.values())
    assert all(upper["bottom"] <= lower["top"] for lower, upper in combinations(labels.values(), 2))


def test_after_many_changes_the_latest_limits_are_labelled_and_run_through_the_forecast(site):
    upload(sensor := add_sensor(site), each_minute([0.5] * 20))
    for step in range(1, 10):
        edit_sensor(sensor, "Anna", alarm=1 + step / 10, since=START + step * MINUTE, reason="New plan")
    labels = [
        label["text"] for line in limit_lines(sensor, "y", START, START + 20 * MINUTE) for label in line["beside"]
    ]
    assert labels[:3] == ["warning 0.8", "alarm 1.9", "earlier alarm 1.8"] and len(labels) == MOST_LABELS
    layout = forecast_figure(SensorForecast(sensor, "No model"))["layout"]
    assert [line["y0"] for line in layout["shapes"] if line["x1"] == layout["xaxis"]["range"][1]] == [0.8, 1.9]
