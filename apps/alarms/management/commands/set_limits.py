from argparse import SUPPRESS, BooleanOptionalAction
from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.limits import edit_sensors
from apps.alarms.sensor_care.commands import SensorCommand
from apps.sensors.limits import DIFFERENCES, LIMIT_FIELDS, VALUES
from apps.sensors.models import Sensor
from apps.sensors.presets import CAUTION


def number_or_none(text: str) -> float | None:
    return None if text.casefold() in ("", "none") else float(text)


class Command(SensorCommand):
    help = "Give sensors a legal preset or limits of the site's own. What is left out stays; `none` removes a limit."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--preset", default=SUPPRESS, help="a key from list_presets, or none")
        parser.add_argument("--correction", action="store_true", help="apply them to all history")
        parser.add_argument("--calibration-days", type=int, default=SUPPRESS)
        for name in (name for name in LIMIT_FIELDS if name != "preset"):
            how: dict[str, Any] = (
                {"type": number_or_none} if name in (*VALUES, *DIFFERENCES) else {"action": BooleanOptionalAction}
            )
            label = str(getattr(Sensor, name).field.verbose_name)
            parser.add_argument(f"--{name.replace('_', '-')}", default=SUPPRESS, help=label, **how)

    def change(self, sensors: list[Sensor], options: dict[str, Any], **dating: Any) -> None:
        fields = {name: options[name] for name in (*LIMIT_FIELDS, "calibration_days", "correction") if name in options}
        if fields.get("preset") == "none":
            fields["preset"] = ""
        self.finish(edit_sensors(sensors, options["by"], in_foreground=True, **dating, **fields))
        for sensor in sensors:
            self.say_limits(sensor)
        if fields.get("preset"):
            self.say(CAUTION)
