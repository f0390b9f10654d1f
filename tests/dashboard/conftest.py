import pytest

from apps.feeds.heartbeats import PARTS, beat
from apps.sensors.readings import now_ms


@pytest.fixture
def running(db, monkeypatch):
    """Every part of the server has been heard from."""
    monkeypatch.setattr("apps.feeds.heartbeats.DEAD_AFTER", 600_000)
    for part in PARTS:
        beat(part, now_ms())
