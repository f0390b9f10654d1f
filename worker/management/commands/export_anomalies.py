from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.label_files import anomalies_csv
from apps.anomalies.sets import episodes_of
from apps.sensors.selection import period
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site
from worker.tasks.curves_jobs import catch_up


class Command(MineCommand):
    help = "Find and classify the episodes that are pending, then print all of the site's, oldest first."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        start, end = period(site, options)
        catch_up(site)
        self.print_csv(anomalies_csv(episodes_of(site).during(start, end - 1)))
