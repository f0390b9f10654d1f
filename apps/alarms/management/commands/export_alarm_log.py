from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.models import Event
from apps.alarms.records import chosen_events, events_csv
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Print the event log of a site's alarms as CSV, oldest first."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--kind", help=", ".join(Event.Kind.values))
        parser.add_argument("--sensor", help="a tag")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        self.print_csv(events_csv(site, chosen_events(site, options)))
