from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.models import AlertKind
from apps.alarms.records import alerts_csv, chosen_alerts
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Print the alarms that are not measured exceedances as CSV, oldest first."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--kind", help=", ".join(AlertKind.values))
        parser.add_argument("--sensor", help="a tag")
        parser.add_argument("--level", help="advisory, warning or alarm")
        parser.add_argument("--state", help="open or unacknowledged")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        self.print_csv(alerts_csv(site, chosen_alerts(site, options)))
