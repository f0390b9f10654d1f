from typing import Any

from django.core.management.base import CommandParser

from apps.reports import hand_held
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Enter a hand-held reading that was taken beside a fixed sensor."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--sensor", required=True, help="the fixed sensor's tag")
        parser.add_argument("--value", required=True, help="in that sensor's unit")
        parser.add_argument("--time", help="now when left out")
        for name in ("--taken-by", "--instrument", "--note"):
            parser.add_argument(name)

    def handle(self, **options: Any) -> None:
        reading = hand_held.enter_as_typed(get_site(options["site"]), "a command", options)
        level = hand_held.level_of(reading)
        self.say(f"Entered the reading at {reading.sensor}." + f" It is at the {level} level." * bool(level))
