from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from apps.anomalies.curve_files import import_curves, read_curves
from apps.anomalies.options import add_date_order, add_overwrite
from apps.anomalies.sets import TASK
from apps.datasets.datasets import WORKSPACE, get_or_create_dataset
from apps.sites.commands import MineCommand
from apps.sites.sites import find_site


class Command(MineCommand):
    help = "Add curves to a data set, from a file with the columns curve, time, value and (optionally) label."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--dataset", required=True)
        parser.add_argument("--site", default=WORKSPACE)
        parser.add_argument("--timezone", help="of timestamps with no offset, and of a new site (default UTC)")
        add_date_order(parser)
        add_overwrite(parser)

    def handle(self, **options: Any) -> None:
        zone = options["timezone"] or getattr(find_site(options["site"]), "timezone", "UTC")
        curves = read_curves(options["file"], zone, date_order=options["date_order"])
        with self.site_or_new(options["site"], zone) as site, transaction.atomic():
            dataset, created = get_or_create_dataset(options["dataset"], TASK, site)
            outcome = import_curves(dataset, curves, None, options["overwrite"])
        if created:
            self.say(f"Created the data set “{dataset}” in {dataset.site.slug}.")
        self.say(str(outcome))
