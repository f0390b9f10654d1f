from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from apps.alarms import calibration_mode
from apps.sensors.calibrations import calibrations_csv
from apps.sensors.models import Calibration, Sensor
from apps.sensors.readings import to_ms
from apps.sensors.selection import named_sensors
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.refusal import Refusal


class Command(MineCommand):
    help = "Start or end calibration mode for named sensors, or log a calibration that was done without it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["start", "end", "done"])
        parser.add_argument("--site", required=True)
        parser.add_argument("--sensor", required=True, action="append", help="a tag; may be repeated")
        parser.add_argument("--minutes", type=int, default=calibration_mode.USUAL_MINUTES, help="for start")
        parser.add_argument("--at", help="for done: when; now by default")
        parser.add_argument("--outcome", default="", help=", ".join(Calibration.Outcome.values))
        parser.add_argument("--test-gas", type=float)
        parser.add_argument("--reading", type=float, help="what the sensor read in the test gas")
        parser.add_argument("--note", default="")
        parser.add_argument("--by", help="the name to record; the account's by default")

    @transaction.atomic
    def handle(self, **options: Any) -> None:
        site, by = get_site(options["site"]), options["by"]
        sensors = named_sensors(site, options["sensor"])
        result = {name: options[name] for name in ("outcome", "test_gas", "reading", "note")}
        if options["action"] == "start":
            made = calibration_mode.start_calibration(sensors, by, options["minutes"], options["note"])
        elif options["action"] == "done":
            time = to_ms(site.parse_time(options["at"])) if options["at"] else None
            made = calibration_mode.log_calibration(sensors, by, time, **result)
        else:
            made = [_latest(sensor) for sensor in sensors]
            for calibration in made:
                calibration_mode.end_calibration(calibration, by, **result)
        self.print_csv(calibrations_csv(site, made))


def _latest(sensor: Sensor) -> Calibration:
    """Its time may have run out while the work was done."""
    if calibration := calibration_mode.running_calibration(sensor) or sensor.calibrations.first():
        return calibration
    raise Refusal(f"{sensor.tag} has not been in calibration mode. Log one with `calibrate done`.")
