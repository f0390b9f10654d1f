from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.revisions import reevaluate
from apps.sensors.selection import chosen_sensors
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Judge stored readings again, each by the limits of its time. No alarm is deleted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--sensor", action="append", help="a tag; may be repeated")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        sensors = chosen_sensors(site, options["sensor"])
        reevaluate(site, sensors, user=None)
        self.say(f"Re-evaluated {len(sensors)} sensors.")
