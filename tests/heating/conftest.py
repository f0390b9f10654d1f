import pytest
from django.utils import timezone

from apps.heating.points import save_point
from apps.sensors.readings import to_ms


@pytest.fixture
def point(site):
    return save_point(site, None, None, name="Goaf")


@pytest.fixture
def now():
    return to_ms(timezone.now()) // 60_000 * 60_000
