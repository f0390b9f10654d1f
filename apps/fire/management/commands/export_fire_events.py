from typing import Any

from django.core.management.base import CommandParser

from apps.fire.events import STATES, chosen_events
from apps.fire.export import events_csv
from apps.fire.judging import queue_history
from apps.jobs.runner import run_here
from apps.sensors.selection import period
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Look for fire in each zone's stored readings, and print the site's fire events."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--state", choices=STATES, default="")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        start, end = period(site, options)
        for zone in site.fire_zones.all():
            run_here(queue_history(zone, None, start, end, in_foreground=True), self.say)
        chosen = chosen_events(site, options["state"]).filter(last_time__gte=start, start_time__lt=end)
        self.print_csv(events_csv(site, chosen))
