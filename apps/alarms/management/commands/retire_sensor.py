from typing import Any

from django.db import transaction

from apps.alarms.moves import retire_sensor
from apps.alarms.sensor_care.commands import SensorCommand
from apps.sensors.models import Sensor


class Command(SensorCommand):
    help = "Take sensors out of service. Their history stays, and move_sensor brings one back."

    @transaction.atomic
    def change(self, sensors: list[Sensor], options: dict[str, Any], **dating: Any) -> None:
        for sensor in sensors:
            retire_sensor(sensor, options["by"], **dating)
        self.say(f"Retired {', '.join(sensor.tag for sensor in sensors)}.")
