from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.statistics import Statistics
from apps.sensors.readings import from_ms
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site
from minesafety.tables import csv_lines

MEASURES = (
    *("count", "historical", "per_ten_minutes", "most_in_ten_minutes", "flood_share", "top_ten_share", "stale"),
    "median_seconds_to_acknowledge",
)


class Command(MineCommand):
    help = "Print the alarm rate, floods, chatter and top ten as CSV, for the last 30 days of data or a period."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        load = Statistics(site, options)
        rows = [
            *((name, "", "", site.iso(from_ms(time))) for name, time in (("from", load.start), ("to", load.end))),
            ("simulated", "", "", site.is_simulated),
            *((name, "", "", getattr(load, name)) for name in MEASURES),
            *(("level", "", level["level"], level["count"]) for level in load.levels),
            *(("flood", site.iso(from_ms(flood.start)), "", flood.alarms) for flood in load.floods),
            *(("chatter", one.name, one.level, one.most_in_a_minute) for one in load.chattering),
            *(("top_ten", one.name, one.level, one.count) for one in load.top_ten),
        ]
        self.print_csv(csv_lines(["measure", "name", "level", "value"], rows))
