from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.tables.moments import DATE_ORDERS
from apps.datasets.tables.numbers import DECIMAL_MARKS
from apps.heating.sample_files import Options, read_samples
from apps.heating.samples import add_samples
from apps.sites.commands import MineCommand
from apps.sites.sites import find_site
from apps.training.commands import add_person


class Command(MineCommand):
    help = "Add bag samples or a tube bundle's log, from a file with the columns point, time and one for each gas."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--site", required=True)
        parser.add_argument(
            "--timezone", help="of times with no offset, and of a new site (default: the site's, or UTC)"
        )
        parser.add_argument("--point", default="", help="if the file names none")
        parser.add_argument(
            "--trace-unit", default="", choices=["ppm", "%"], metavar="UNIT", help="of CO and H2: ppm or %%"
        )
        parser.add_argument("--date-order", default="", choices=list(DATE_ORDERS), help="where dates could be either")
        parser.add_argument("--decimal", default="", choices=list(DECIMAL_MARKS))
        add_person(parser)

    def handle(self, file: Path, **options: Any) -> None:
        zone = options["timezone"] or getattr(find_site(options["site"]), "timezone", "UTC")
        batches = read_samples(file, zone, Options(**{each.name: options[each.name] for each in fields(Options)}))
        with self.site_or_new(options["site"], options["timezone"]) as site:
            outcome = add_samples(site, options["by"], batches, file.name)
        self.say(str(outcome))
