from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.equipment.register_files import import_machines
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Add machines to the register, from a table with the columns machine, kind, place, sensor and role."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--site", required=True)
        parser.add_argument("--timezone", help="of a new site (default UTC)")

    def handle(self, **options: Any) -> None:
        with self.site_or_new(options["site"], options["timezone"]) as site:
            self.say(import_machines(site, options["file"]))
