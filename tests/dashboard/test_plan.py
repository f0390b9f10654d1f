import io

import pytest
import typst
from django.core.files.base import ContentFile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from playwright.sync_api import expect

from apps.alarms.moves import move_sensor, retire_sensor
from apps.dashboard import pins, plans
from apps.dashboard.airways import positions, set_order
from apps.sensors.placements import Whereabouts
from apps.sensors.readings import now_ms
from benchmarks.servers import wait_for
from tests.dashboard.test_home import feed
from tests.history import START, add_sensor

API = "/api/v1/sites/test-mine/"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 10"><script>x</script><path d="M0 0h9v10H0z"/></svg>'


def transparent_png():
    picture = Image.new("RGBA", (200, 100))
    picture.paste("black", (0, 0, 90, 100))
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pdf():
    return typst.compile(
        b"#set page(width: 20cm, height: 10cm, margin: 0cm)\n#rect(width: 9cm, height: 10cm, fill: black)"
    )


@pytest.mark.parametrize(("name", "content"), [("a.PNG", transparent_png), ("a.svg", lambda: SVG), ("a.pdf", pdf)])
def test_any_drawing_is_served_as_pixels_on_white(site, engineer, run_jobs, monkeypatch, name, content):
    monkeypatch.setattr(plans, "LONGEST_SIDE", 200)
    url = engineer.post("/sites/test-mine/plans/", {"drawing": ContentFile(content(), name)})["Location"]
    run_jobs()
    picture = Image.open(io.BytesIO(engineer.get(url + "picture.png").getvalue()))
    assert (picture.size, picture.getpixel((20, 50)), picture.getpixel((180, 50))) == ((200, 100), (0,) * 3, (255,) * 3)


def test_what_is_no_drawing_is_refused_with_the_cause(site, engineer, run_jobs):
    assert "CAD programs export" in engineer.post(API + "plans/", {"drawing": ContentFile(b"AC10", "a.dwg")}).text
    engineer.post(API + "plans/", {"drawing": ContentFile(b"%PDF-", "a.pdf")})
    run_jobs()
    assert "could not be read" in engineer.get("/sites/test-mine/plans/", follow=True).text


def test_a_new_order_is_dated_and_keeps_the_positions_that_still_fit(site):
    sensors = {tag: add_sensor(site, tag) for tag in "ABCD"}
    for tag, metres in {"A": 10, "B": 200, "C": 450}.items():
        move_sensor(sensors[tag], "Anna", airway="Return", position=metres)
    set_order(site, "return", ["C", "A", "D"], "Anna")
    around = [Whereabouts(site).neighbours(sensors["A"].pk, time) for time in (START, now_ms())]
    tags = [[[one.tag for one in side] for side in sides] for sides in around]
    assert (tags[1], tags[0][0]) == ([["C"], ["D"]], [])
    assert sensors["A"].placements.count() == 1


@given(st.lists(st.none() | st.integers(-3, 6), max_size=8), st.randoms())
def test_positions_give_the_order_that_was_asked_for(known, random):
    ids = random.sample(range(len(known)), len(known))
    orders = [None if at is None else (at, pk) for at, pk in zip(known, ids, strict=True)]
    found = list(zip(positions(orders), ids, strict=True))
    assert found == sorted(found)
    assert positions(found) == [at for at, _ in found]


def test_an_engineer_places_sensors_and_orders_them_by_clicking(site, engineer, engineer_page, live_server, run_jobs):
    page, first, second = engineer_page, add_sensor(site), add_sensor(site, "T2")
    feed(site, "T2", [0.2, 1.5])
    plan = plans.upload(site, None, ContentFile(transparent_png(), "Seam 3.png"))
    run_jobs()
    page.goto(live_server.url + plan.get_absolute_url())
    page.get_by_role("button", name="Place", exact=True).click()
    for count, x in enumerate((200, 600), 1):
        page.click(".sheet", position={"x": x, "y": 150})
        expect(page.locator(".pin")).to_have_count(count)
    expect(page.locator(".pin.alarm")).to_contain_text("T2 1.5")
    page.get_by_role("button", name="Order", exact=True).click()
    page.fill("#airway", "1203 return")
    for tag in ("T2", "T1"):
        page.click(f".pin[value={tag}]")
    page.get_by_role("button", name="Save the order").click()
    expect(page.locator("#airways")).to_contain_text("T2 → T1")
    assert Whereabouts(first.site).neighbours(first.pk, now_ms()).upwind == (second,)

    move_sensor(first, "Anna", place="Another face")
    shown = engineer.get(f"{API}plans/{plan.pk}/pins/").json()
    assert {pin["sensor"]: pin["has_moved"] for pin in shown} == {"T1": True, "T2": False}

    add_sensor(site, "T3")
    feed(site, "T3", [0.2, 1.5])
    page.reload()
    expect(page.locator("#elsewhere")).to_contain_text("T3 1.5")
    for name in ("Place", "Put it in the middle"):
        page.get_by_role("button", name=name, exact=True).press("Enter")
    expect(page.locator(".pin[value=T3]")).to_be_focused()
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.keyboard.press("Shift+ArrowRight")
    assert [(pin.x, pin.y) for pin in plan.pins.filter(sensor__tag="T3")] == [(0.55, 0.5)]


def test_a_refresh_that_overlaps_a_save_does_not_take_the_pin_away(site, engineer_page, live_server, run_jobs):
    page, held = engineer_page, []
    add_sensor(site)
    plan = plans.upload(site, None, ContentFile(transparent_png(), "Seam 3.png"))
    run_jobs()

    def next_request(skip_ms=0):
        wait_for(lambda: page.clock.fast_forward(skip_ms) or held)
        return held.pop()

    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.route("**/pins/", lambda route: held.append(route))
    page.goto(live_server.url + plan.get_absolute_url())
    page.evaluate("() => { AbortSignal.timeout = () => null }")  # a request that is held must outlast the skipping
    next_request().continue_()
    page.get_by_role("button", name="Place", exact=True).click()
    page.click(".sheet")
    save, refresh = next_request(), next_request(3000)
    before_the_save = refresh.fetch()
    save.continue_()
    expect(page.locator(".pin")).to_have_count(1)
    refresh.fulfill(response=before_the_save)
    next_request(3000)  # which the page makes only once it has dealt with the last
    assert page.locator(".pin").count() == 1


def test_the_plan_shows_where_the_sensors_were(site, engineer):
    plan, sensor = site.plans.create(name="Seam 3"), add_sensor(site)
    for day, x in enumerate((0.1, 0.2, None, 0.4)):
        pins.pin(plan, sensor, x, x, "Anna", START + day * 86_400_000)
    retire_sensor(sensor, "Anna", since=START + 4 * 86_400_000, reason="The face is finished")
    found = [engineer.get(f"{API}plans/{plan.pk}/pins/?at=2026-03-{day}T12:00").json() for day in range(13, 19)]
    assert [[pin["x"] for pin in then] for then in found] == [[], [0.1], [0.2], [], [0.4], []]
    assert (found[1][0]["by"], found[1][0]["state"], found[1][0]["reading"]) == ("Anna", "past", "")
