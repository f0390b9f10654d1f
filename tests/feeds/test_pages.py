from pathlib import Path

from playwright.sync_api import expect

from apps.feeds.folder.watching import Watcher
from apps.feeds.playing import Players
from apps.sites.models import Role
from tests.history import add_sensor


def test_an_administrator_watches_a_folder_and_replays_what_came(engineer_page, live_server, site, feed_folders):
    page = engineer_page
    site.members.update(role=Role.ADMINISTRATOR)
    add_sensor(site)
    page.goto(f"{live_server.url}/sites/test-mine/feeds/")
    page.get_by_role("link", name="Watch a folder").click()
    page.get_by_label("Folder").fill("../other")
    page.get_by_role("button", name="Connect").click()
    expect(page.locator(".notice.error")).to_contain_text("Choose a folder within")
    page.get_by_label("Folder").fill("gas")
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("It reads the CSV and CDSS files")).to_be_visible()

    feed = site.feeds.get()
    Path(feed.folder, "a.csv").write_text(
        "time,T1\n2026-03-14 08:00,0.2\n2026-03-14 08:01,1.3\n<b>noon,0.4\n2026-03-14 08:02,0.2\n"
    )
    Watcher(feed).look()
    page.reload()
    expect(page.get_by_text("“<b>noon” is not a date and time")).to_be_visible()

    page.goto(f"{live_server.url}/sites/test-mine/feeds/replays/")
    page.get_by_label("Speed").select_option("")
    page.get_by_role("button", name="Replay into a copy").click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    Players().advance()
    page.reload()
    expect(page.get_by_role("row", name="T1 Alarm 1 1")).to_be_visible()
