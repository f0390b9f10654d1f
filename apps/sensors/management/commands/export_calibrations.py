from typing import Any

from django.core.management.base import CommandParser

from apps.sensors.calibrations import calibrations_csv, chosen_calibrations, due_dates, dues_csv
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Print the calibration log, newest first, or the due dates."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--sensor", help="a tag")
        parser.add_argument("--due", action="store_true", help="print when each sensor is next due")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        if options["due"]:
            self.print_csv(dues_csv(site, due_dates(site)))
        else:
            self.print_csv(calibrations_csv(site, chosen_calibrations(site, options)))
