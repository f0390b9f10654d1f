from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from apps.alarms.moves import move_sensor
from apps.alarms.sensor_care.commands import SensorCommand
from apps.sensors.models import Sensor


class Command(SensorCommand):
    help = "Place or move sensors. Several that are new to an airway, with no position, go into it in the order given."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--place")
        parser.add_argument("--airway")
        parser.add_argument("--position", type=float, help="it rises in the direction of the air")
        parser.add_argument("--preset", help="for the limits of the new place")
        parser.add_argument("--ambient", type=float)

    def change(self, sensors: list[Sensor], options: dict[str, Any], **dating: Any) -> None:
        names = ("place", "airway", "position", "preset", "ambient")
        given = {name: options[name] for name in names if options[name] is not None}
        with transaction.atomic():
            jobs = [move_sensor(sensor, options["by"], in_foreground=True, **dating, **given) for sensor in sensors]
        for sensor, job in zip(sensors, jobs, strict=True):
            self.finish(job)
            self.say_limits(sensor)
