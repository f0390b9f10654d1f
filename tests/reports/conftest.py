import pytest

from tests.history import add_sensor, each_minute, upload


@pytest.fixture
def sensor(site):
    """From 08:00 to 14:00 on 2026-03-14, with a warning and an alarm at about 09:41."""
    sensor = add_sensor(site, name="Ściana wlot, łączność")
    upload(sensor, each_minute([0.2] * 100 + [0.9, 1.37, 0.9] + [0.2] * 257))
    return sensor
