from typing import Any

from django.core.management.base import CommandParser

from apps.heating.export import heating_csv
from apps.heating.points import get_point
from apps.heating.series import points_of
from apps.sensors.selection import period
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Print every analysis with its ratios, gas makes and explosibility, and why any is not valid."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--point", help="default: all")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        points = [get_point(site, options["point"])] if options["point"] else list(points_of(site))
        self.print_csv(heating_csv(points, *period(site, options)))
