from typing import Any

from django.core.management.base import CommandParser

from apps.sensors.history import history_csv
from apps.sensors.selection import chosen_sensors, period
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Print each sensor's place and limits: a row for each period in which neither changed."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--sensor", action="append", help="a tag; may be repeated")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        self.print_csv(history_csv(site, chosen_sensors(site, options["sensor"]), *period(site, options)))
