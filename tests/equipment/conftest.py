from functools import partial

import pytest
from django.utils import timezone

from apps.equipment.fleet import standings
from apps.sensors.readings import from_ms
from tests.equipment.plant import Plant
from worker.tasks.faults_upkeep import refresh_site


@pytest.fixture
def clock(monkeypatch):
    return lambda time: monkeypatch.setattr(timezone, "now", lambda: from_ms(time))


@pytest.fixture
def plant(site, clock):
    return partial(Plant, site, clock)


@pytest.fixture
def scored(site):
    """Refreshes, and gives the most pressing machine's standing."""

    def refresh():
        refresh_site(site)
        return standings(site)[0]

    return refresh


@pytest.fixture
def open_alerts(site):
    return lambda: list(site.alerts.filter(cleared_time=None).values_list("title", flat=True))


@pytest.fixture
def write(tmp_path):
    def written(name, content):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return written
