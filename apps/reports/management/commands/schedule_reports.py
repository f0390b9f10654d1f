from typing import Any

from django.core.management.base import CommandParser

from apps.reports import schedules
from apps.sites import shifts
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "Choose the reports that `serve` makes by itself, and the site's shifts. Prints the shifts."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--kinds", nargs="*", help=f"any of {', '.join(schedules.SCHEDULED)}; none stops them all")
        parser.add_argument("--shift", action="append", nargs=2, metavar=("NAME", "START"), help="once for each shift")

    def handle(self, **options: Any) -> None:
        site, given = get_site(options["site"]), options["shift"]
        schedules.set_up(site, options["kinds"], given and [shifts.parse_shift(*shift) for shift in given])
        self.print_csv(
            csv_lines(["shift", "start"], [(name, f"{start:%H:%M}") for name, start in shifts.pattern(site)])
        )
        self.say(f"Scheduled reports: {', '.join(schedules.scheduled_kinds(site)) or 'none'}.")
