from typing import Any

from django.core.management.base import CommandParser

from apps.feeds.health import feeds_of, server_faults
from apps.sensors.readings import from_ms
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.tables import csv_lines

COLUMNS = ("id", "name", "kind", "state", "newest", "sensors", "silent", "refused", "problem")


class Command(MineCommand):
    help = "Print each feed's health as CSV, and say which parts of the server are not running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)

    def handle(self, **options: Any) -> None:
        site, rows = get_site(options["site"]), []
        for one in feeds_of(site):
            newest, feed = one.newest and site.iso(from_ms(one.newest)), one.feed
            counts = (one.sensors, one.silent, feed.refused_count)
            rows.append((feed.pk, feed.name, feed.kind, one.state, newest, *counts, one.words))
        self.print_csv(csv_lines(COLUMNS, rows))
        for fault in server_faults():
            self.say(fault)
