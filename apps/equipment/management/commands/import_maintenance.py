from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.options import add_date_order
from apps.equipment.register_files import import_log
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from apps.training.commands import add_person


class Command(MineCommand):
    help = "Add failures and repairs to the log, from a table with the columns machine, time, event, fault and note."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--site", required=True)
        add_date_order(parser)
        add_person(parser)

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        self.say(import_log(site, options["file"], options["by"], date_order=options["date_order"]))
