import pytest
from django.utils import timezone

from apps.sensors.readings import from_ms
from tests.alarms.judging import at


@pytest.fixture
def clock(monkeypatch):
    """Call it with the minute that it now is, counted from the start of the tests' readings."""

    def set_to(minute):
        monkeypatch.setattr(timezone, "now", lambda: from_ms(at(minute)))

    set_to(0)
    return set_to
