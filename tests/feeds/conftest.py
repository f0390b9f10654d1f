import pytest

from apps.sensors.readings import from_ms
from apps.sites.tokens import create_token
from tests.history import START

API = "/api/v1/sites/test-mine"


@pytest.fixture
def sender(site, client):
    """Posts readings with the site's token."""
    headers = {"Authorization": f"Token {create_token('Gateway', site=site)}"}
    return lambda rows: client.post(f"{API}/readings/", rows, content_type="application/json", headers=headers)


@pytest.fixture
def clock(monkeypatch):
    """The server's time, in `now`. It starts at START."""

    class Clock:
        now = START

    monkeypatch.setattr("django.utils.timezone.now", lambda: from_ms(Clock.now))
    return Clock


@pytest.fixture
def feed_folders(settings, tmp_path):
    settings.FEED_FOLDERS = tmp_path.resolve() / "feeds"
    return settings.FEED_FOLDERS
