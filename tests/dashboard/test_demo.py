from datetime import timedelta

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from apps.dashboard.demo import loading
from apps.dashboard.demo.script import HISTORY, STEP
from apps.dashboard.demo.simulator import simulate
from apps.jobs import runner
from apps.jobs.models import Job, Lane
from apps.sensors.quality import data_quality
from apps.sensors.readings import from_ms
from apps.sites.models import Site
from apps.sites.sites import create_site
from minesafety.epoch import DAY, HOUR, MINUTE
from tests.history import START


def test_the_feed_carries_on_where_the_history_stopped():
    whole, last_hour = simulate(START - 3 * DAY, START, START), simulate(START - HOUR, START, START)
    for tag, readings in last_hour.items():
        np.testing.assert_allclose(readings.values, whole[tag].between(START - HOUR, START).values, atol=0.011)


def test_gas_reaches_the_return_after_its_travel_time():
    readings = simulate(START - HISTORY, START, START)
    face, outbye = readings["LW-T1"], readings["LW-T2"]
    face, outbye = (some.between(START - 4 * DAY, START - 2 * DAY).values for some in (face, outbye))
    likeness = [np.corrcoef(face[: len(face) - steps], outbye[steps:])[0, 1] for steps in range(40)]
    assert 5 <= np.argmax(likeness) * STEP / MINUTE <= 8  # 600 m at 1.8 m/s, and some smearing


def test_the_demo_loads_once_and_stays_live(transactional_db, admin_client, monkeypatch):
    now = from_ms(START - 260 * MINUTE)  # so that the idler burns from one of the fire rule's weeks into the next
    monkeypatch.setattr(timezone, "now", lambda: now)
    first = admin_client.post("/demo/")
    Job.objects.update(created_at=now)  # a field's default keeps to the real clock
    assert admin_client.post("/api/v1/demo/").json()["id"] == int(first.url.split("/")[-2])
    runner.run_next(Lane.FILES)
    site = Site.objects.get(is_simulated=True)
    assert "Simulated data" in admin_client.get(first.url, follow=True).text
    assert site.imports.count() == 2 and site.alarms.filter(is_historical=True).count() > 20
    assert site.hand_readings.count() == 3 and site.fire_events.count() == 2
    found = data_quality(site.sensors.get(tag="HD-T2"), {})
    assert (found.gaps.count, found.stuck.count) == (1, 1)

    def status():
        return admin_client.get("/api/v1/sites/demo-mine/status/").json()

    assert [one["sensor"] for one in status()["sensors"] if one["state"] == "alarm"] == ["HD-T1", "HD-AIR"]
    now += timedelta(hours=2)
    site.jobs.filter(function=loading.MACHINES_JOB).delete()
    for _ in range(2):
        loading.feed(None)
    assert sorted(report.kind for report in site.reports.all()) == ["daily", "incident"]
    assert all(one["is_current"] and one["state"] != "alarm" for one in status()["sensors"])


def test_the_demo_never_enters_a_real_site(db):
    real = create_site("Demo mine")
    with pytest.raises(CommandError, match="real site"):
        call_command("load_demo")
    assert not real.sensors.exists()
