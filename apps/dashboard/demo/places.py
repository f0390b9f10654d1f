"""Where the demo mine's sensors hang, and what has been done to them."""

from django.db import transaction

from apps.alarms.calibration_mode import log_calibration
from apps.alarms.limits import edit_sensor
from apps.alarms.moves import move_sensor
from apps.dashboard.demo.script import AIRWAYS, BY
from apps.sites.models import Site
from minesafety.epoch import DAY


@transaction.atomic
def load(site: Site, loaded_at: int) -> None:
    sensors = {sensor.tag: sensor for sensor in site.sensors.all()}
    if sensors["HD-T1"].placements.exists():
        return
    for airway, positions in AIRWAYS.items():
        for tag, metres in positions.items():
            move_sensor(sensors[tag], BY, airway=airway, position=metres)
    move_sensor(sensors["HD-T1"], BY, position=0, since=loaded_at - 6 * DAY, reason="The heading advanced 20 m")
    edit_sensor(sensors["BARO"], BY, fall_3h=3, fall_24h=8)
    due = [sensor for sensor in sensors.values() if sensor.calibration_days]
    for days_ago, sensor in enumerate(due, 5):
        test_gas = 2.0 if sensor.kind == "methane" else 50.0
        log_calibration([sensor], BY, loaded_at - days_ago * DAY, "passed", test_gas, 0.99 * test_gas)
