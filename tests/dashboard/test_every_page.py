"""Every page of a site, on an upright tablet."""

import re
from pathlib import Path

from playwright.sync_api import expect

from apps.sites.models import Role
from benchmarks.routes import routes
from tests.test_access import furnish

AUDIT = Path(__file__).with_name("audit.js").read_text(encoding="utf-8")
SCRIPT = re.compile(r"<script[^>]* src=[^>]*></script>")
DRAWN = "() => !document.querySelector('.chart[data-src]:not([aria-busy=false]), #frame > .empty')"


def pages_of(site, client):
    for route in routes():
        if route.is_within_site and not route.is_api and route.pattern.endswith("/"):
            response = client.get(url := route.url(site, route.ids(site)))
            assert response.status_code < 500, url
            if response.status_code == 200 and b"<!doctype html>" in response.getvalue()[:100]:
                yield url, response.text


def test_no_page_overflows_has_an_unlabelled_control_or_fails(site, member, page, live_server, run_jobs):
    client = member(Role.ADMINISTRATOR)
    furnish(site, "T1", run_jobs)
    page.context.add_cookies([{"name": "sessionid", "value": client.session.session_key, "url": live_server.url}])
    page.set_viewport_size({"width": 768, "height": 1024})
    page.set_default_timeout(120_000)
    page.goto(live_server.url + "/account/password/")
    faults, scripted = {}, {}
    # Plotly takes most of a second to start, so each set of scripts runs on only the first page that has it.
    for url, html in pages_of(site, client):
        if scripted.setdefault(tuple(SCRIPT.findall(html)), url) != url:
            page.set_content(SCRIPT.sub("", html))
            faults[url] = page.evaluate(AUDIT)
    for url in scripted.values():
        page.goto(live_server.url + url)
        page.wait_for_function(DRAWN)
        faults[url] = page.evaluate(AUDIT)
    assert not {url: found for url, found in faults.items() if found}
    assert len(faults) > 60


def test_the_keyboard_can_skip_the_bar_and_close_the_menu(site, engineer_page, live_server):
    page = engineer_page
    page.goto(live_server.url + site.get_absolute_url())
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="Import files")).to_be_focused()
    page.press(".menu > summary", "Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Sign out")).to_be_hidden()
