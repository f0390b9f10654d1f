from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.moves import replace_sensor
from apps.alarms.sensor_care.commands import SensorCommand
from apps.sensors.models import Sensor
from minesafety.refusal import Refusal


class Command(SensorCommand):
    help = "Record that another instrument has taken a sensor's place."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tag", default="", help="the new instrument's, if it has another; the old one retires")

    def change(self, sensors: list[Sensor], options: dict[str, Any], **dating: Any) -> None:
        if options["tag"] and len(sensors) > 1:
            raise Refusal("One new tag replaces one sensor.")
        for sensor in sensors:
            heir, job = replace_sensor(sensor, options["by"], tag=options["tag"], in_foreground=True, **dating)
            self.finish(job)
            self.say_limits(heir)
