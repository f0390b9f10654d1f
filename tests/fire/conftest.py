import numpy as np
import pytest

from apps.alarms.ingest import ingest
from apps.fire.cameras import renew_token, save_camera
from apps.fire.models import Camera, Zone
from apps.fire.zones import save_zone
from apps.sensors.readings import Readings, now_ms
from tests.fire.scenes import RedDetector
from tests.history import add_sensor

API = "/api/v1/sites/test-mine/fire/"


@pytest.fixture
def zone(site):
    add_sensor(site, "T", "temperature", None, None, unit="°F")
    add_sensor(site, "S", "smoke", None, None, unit="1/m")
    add_sensor(site, "C", "co", 15, 24, unit="ppm")
    zone = save_zone(Zone(site=site), None, "Belt", ["T", "S", "C"])
    Zone.objects.update(changed_time=now_ms() - 86_400_000)
    save_camera(Camera(site=site), None, name="Drive", zone=zone)
    return zone


@pytest.fixture
def edge(client, site, zone):
    """Posts as an edge process does."""
    headers = {"Authorization": f"Token {renew_token(zone.cameras.get())}"}
    return lambda name, body: client.post(f"{API}edge/{name}/", body, "application/json", headers=headers)


@pytest.fixture
def red_detector(monkeypatch):
    monkeypatch.setattr("worker.tasks.fire_detection.Detector", lambda model: RedDetector())
    monkeypatch.setattr("worker.tasks.fire_detection.shipped_model", bytes)


def air(end, minutes=30, burning=2):
    """Readings up to `end`, with heat and smoke in the last minutes."""
    times = end - np.arange(minutes * 6)[::-1] * 10_000
    fire = times > end - burning * 60_000
    return {
        tag: Readings.of(times, level + rise * fire) for tag, level, rise in [("T", 90, 9), ("S", 0, 0.02), ("C", 3, 0)]
    }


def feed(site, end, **options):
    ingest(site, air(end, **options))
