from typing import Any

from django.core.management.base import CommandParser

from apps.equipment.downloads import fleet_csv
from apps.equipment.fleet import horizon_from
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from worker.tasks.faults_upkeep import refresh_site


class Command(MineCommand):
    help = "Score whatever is new, and print the site's machines, the most pressing first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--within", metavar="HOURS", help="the risk is that of failing within so many")

    def handle(self, **options: Any) -> None:
        site, within = get_site(options["site"]), horizon_from(options["within"])
        refresh_site(site)
        if site.is_simulated:
            self.say("These machines are simulated.")
        self.print_csv(fleet_csv(site, within))
