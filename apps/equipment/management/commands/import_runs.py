from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.options import add_date_order
from apps.datasets.datasets import WORKSPACE
from apps.equipment.layouts.reader import Reading, read_runs
from apps.equipment.sets import import_runs
from apps.sites.commands import MineCommand
from apps.sites.sites import find_site


class Command(MineCommand):
    help = (
        "Add to a data set for fault models: a table with the columns unit, cycle and the signals, each unit run to "
        "failure; a table with a column label; a zip of recordings or photos with a labels.csv; or C-MAPSS, PHM08, "
        "Tennessee Eastman, SECOM or SKAB as published."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="files, folders or zips")
        parser.add_argument("--dataset", required=True)
        parser.add_argument("--site", default=WORKSPACE)
        parser.add_argument("--timezone", help="of timestamps with no offset, and of a new site (default UTC)")
        add_date_order(parser)

    def handle(self, files: list[Path], **options: Any) -> None:
        zone = options["timezone"] or getattr(find_site(options["site"]), "timezone", "UTC")
        runs = read_runs(files, Reading(zone, options["date_order"]))
        with self.site_or_new(options["site"], zone) as site:
            said = import_runs(site, options["dataset"], runs, ", ".join(file.name for file in files), None)[1]
        self.say(said)
