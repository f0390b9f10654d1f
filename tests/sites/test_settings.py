"""A site's name and time zone."""

import pytest
from django.core.management import CommandError, call_command

from apps.sites.models import Role, Site
from apps.sites.sites import create_site

API, PAGE = "/api/v1/sites/test-mine/", "/sites/test-mine/settings/"


def post_reading(client, time):
    batch = [{"sensor": "T1", "time": time, "value": 0.4}]
    assert client.post(f"{API}readings/", batch, "application/json").status_code == 201


def test_a_renamed_site_keeps_its_slug_and_gets_no_double(site, member, tmp_path):
    chief = member(Role.ADMINISTRATOR)
    create_site("South")
    assert "already a site" in chief.post(PAGE, {"name": "south", "timezone": "UTC"}).text
    assert chief.patch(API, {"name": "?"}, "application/json").status_code == 400
    assert "North Main" in chief.post(PAGE, {"name": "North Main", "timezone": "UTC"}, follow=True).text
    assert chief.get(API).json() == {"slug": site.slug, "name": "North Main", "timezone": "UTC", "is_simulated": False}

    (tmp_path / "day.csv").write_text("time,T1\n2026-03-14 08:00,0.4\n")
    with pytest.raises(CommandError, match="Commands know it as test-mine"):
        call_command("import_readings", tmp_path / "day.csv", "--site=North Main")
    call_command("change_site", site="test-mine", name="Test mine")
    assert [one.name for one in Site.objects.all()] == ["South", "Test mine"]


def test_a_new_zone_needs_confirming_and_moves_no_reading(site, member):
    chief, new = member(Role.ADMINISTRATOR), {"name": "Renamed", "timezone": "Asia/Shanghai"}
    post_reading(chief, "2026-03-01T08:00")
    version = site.feeds.get().version
    assert "confirm the change" in chief.post(PAGE, new).text
    assert "confirm the change" in chief.patch(API, new, "application/json").json()["detail"]
    new["confirm"] = True
    assert "not a time zone" in chief.patch(API, new | {"timezone": "Mars"}, "application/json").json()["detail"]
    job = site.jobs.create(lane="files", title="Import")
    assert "being imported" in chief.patch(API, new, "application/json").json()["detail"]
    assert chief.get(API).json()["name"] == "Test mine"
    job.delete()

    assert chief.patch(API, new, "application/json").json()["timezone"] == "Asia/Shanghai"
    post_reading(chief, "2026-03-01T17:00")
    times = [line[:25] for line in chief.get(f"{API}readings.csv").getvalue().decode().splitlines()[1:]]
    assert times == ["2026-03-01T16:00:00+08:00", "2026-03-01T17:00:00+08:00"]
    assert site.feeds.get().version > version
    assert "from UTC to Asia/Shanghai" in chief.get("/sites/test-mine/alarm-log/").text
