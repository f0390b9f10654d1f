import pytest
from playwright.sync_api import expect

from apps.anomalies.causes import add_class
from apps.anomalies.charts import panels
from apps.anomalies.labels import give_label
from apps.anomalies.sets import episodes_of
from apps.sites.models import Role
from tests.history import MINUTE, START, add_sensor


@pytest.fixture
def bench(engineer_page, live_server, episodes):
    def opened(episode):
        engineer_page.goto(live_server.url + episode.get_absolute_url())
        shows(engineer_page, episode)
        return engineer_page

    return opened


def shows(page, episode):
    expect(page.locator("#bench")).to_have_attribute("data-episode", str(episode.pk))


def says(page, words):
    expect(page.locator("#saved")).to_have_text(words)


def drag(page, panel, start, end):
    box = page.locator(f'#chart .nsewdrag[data-subplot="{panel}"]').bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()


def test_keys_clusters_undo_and_a_conflict(site, episodes, bench):
    first, *_, gas = episodes_of(site)
    page = bench(first)
    page.keyboard.press("a")
    page.keyboard.press("6")
    says(page, "Saved: Calibration for 3 episodes.")
    shows(page, gas)
    expect(page.locator("#head")).to_contain_text("T2 rose too")
    assert [each.label for each in episodes_of(site)] == ["irregular_calibration"] * 3 + [""]

    page.keyboard.press("u")
    says(page, "Undone.")
    shows(page, first)
    assert not episodes_of(site).labelled()

    give_label(episodes, {first.pk: episodes_of(site).first().stamp}, "sensor_impact", "ann")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_contain_text("ann has labelled it “Sensor impact”")
    expect(page.locator("#head")).to_contain_text("Labelled Sensor impact by ann")
    assert episodes_of(site).first().label == "sensor_impact"


def test_dragging_or_typing_adjusts_an_episode_or_adds_one_on_a_neighbour(site, bench):
    gas = episodes_of(site).last()
    page = bench(gas)
    drag(page, "xy", 0.3, 0.9)
    says(page, "Episode adjusted.")
    assert episodes_of(site).last().end_time > gas.end_time + 10 * MINUTE
    drag(page, "xy2", 0.4, 0.6)
    says(page, "Episode added.")
    added = episodes_of(site).get(sensor__tag="T2")
    assert added.start_time > START + 790 * MINUTE
    shows(page, added)
    page.get_by_text("Or type the times").press("Enter")
    page.get_by_label("From").fill("2026-03-14T21:10:01")
    page.get_by_label("From").press("Enter")
    says(page, "Episode adjusted.")
    assert START + 790 * MINUTE < episodes_of(site).get(sensor__tag="T2").start_time <= START + 791 * MINUTE


def test_a_chart_keeps_its_height_when_the_window_is_resized(site, bench):
    page = bench(episodes_of(site).last())
    size = "document.querySelector('#chart .main-svg').getBoundingClientRect()"
    before = page.evaluate(size)
    page.set_viewport_size({"width": 760, "height": 1000})
    expect(page.locator("#chart .main-svg").first).not_to_have_attribute("width", str(round(before["width"])))
    assert page.evaluate(size)["height"] == before["height"] > 240


def test_the_air_speed_shown_is_that_of_the_same_district(site):
    for tag in ("HD-AIR", "LW-AIR"):
        add_sensor(site, tag, kind="air_speed", unit="m/s")
    assert [each.tag for each in panels(add_sensor(site, "LW-T1"), {})] == ["LW-T1", "LW-AIR"]


def test_the_class_buttons_hold_still_on_a_tablet(site, bench):
    page = bench(episodes_of(site).last())
    page.set_viewport_size({"width": 820, "height": 1180})
    tops = "all => all.map(button => button.offsetTop)"
    with_chances = page.locator("[data-label]").evaluate_all(tops)
    page.locator("[data-label] output").evaluate_all("all => all.forEach(each => each.textContent = '')")
    assert page.locator("[data-label]").evaluate_all(tops) == with_chances


def test_every_page_opens_and_users_words_stay_text(site, episodes, member):
    add_class(episodes, "<img src=x>", "<b>line</b>")
    give_label(episodes, {episodes_of(site).first().pk: 0}, "<img src=x>", "<img src=y>")
    viewer, root = member(Role.VIEWER), f"/sites/{site.slug}/labelling/"
    assert viewer.get(root).url == f"{root}{episodes.pk}/"
    card = f"cards/{episodes_of(site).first().pk}/"
    for path in ("", "groups/", "episodes/", "results/", "thresholds/", "files/", "queue/", "browse/?sensor=T1", card):
        answer = viewer.get(f"{root}{episodes.pk}/{path}")
        assert answer.status_code == 200, path
        assert b"<img src=" not in answer.content or path == card
    shown = viewer.get(f"{root}{episodes.pk}/{card}").json()
    assert "&lt;img src=x&gt;" in shown["head"]
    assert "<img" not in shown["head"] + shown["foot"]


def test_an_empty_site_says_what_to_do(site, engineer):
    assert b"import readings" in engineer.get(f"/sites/{site.slug}/labelling/", follow=True).content
