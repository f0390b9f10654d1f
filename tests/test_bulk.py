import json
import math

from apps.sensors.models import Sensor
from minesafety.bulk import as_json


def test_rows_as_json_keep_text_that_looks_like_a_number(site):
    name = 'Inf, "Inf]" \\'
    Sensor.objects.create(site=site, tag="Inf", name=name, last_value=-math.inf)
    assert json.loads(as_json(site.sensors, ["tag", "name", "last_value"])) == [["Inf", name, -math.inf]]
