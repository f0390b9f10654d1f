from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.register import alarms_csv, chosen_alarms
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Print the alarm register as CSV, oldest first."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--sensor", help="a tag")
        parser.add_argument("--level", help="warning, alarm or cutoff")
        parser.add_argument("--state", help="open, unacknowledged or superseded")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        self.print_csv(alarms_csv(site, chosen_alarms(site, options)))
