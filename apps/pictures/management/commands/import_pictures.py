from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.datasets import WORKSPACE, get_or_create_dataset
from apps.pictures.importing import Delivery
from apps.pictures.models import Split
from apps.pictures.sets import TASK
from apps.sites.commands import MineCommand
from apps.training.commands import add_person
from minesafety.archives import open_members
from minesafety.refusal import Refusal


class Command(MineCommand):
    help = "Add pictures and their YOLO or Pascal VOC labels to a data set, from files, folders or zips."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--dataset", required=True)
        parser.add_argument("--site", default=WORKSPACE)
        parser.add_argument("--timezone", help="of a new site (default UTC)")
        parser.add_argument("--flame-classes", default="", help="their names or numbers, with commas between")
        parser.add_argument("--split", default="", choices=["", *Split.values], help="where no folder names one")
        parser.add_argument("--overwrite", action="store_true", help="replace labels that differ from the files'")
        add_person(parser)

    def handle(self, **options: Any) -> None:
        with open_members(options["paths"]) as members:
            delivery = Delivery(members, options["flame_classes"])
            with self.site_or_new(options["site"], options["timezone"]) as site:
                dataset, created = get_or_create_dataset(options["dataset"], TASK, site)
                try:
                    outcome = delivery.add_to(dataset, options["by"], options["split"], options["overwrite"])
                except Refusal:
                    if created and not dataset.pictures.exists():
                        dataset.delete()
                    raise
        if created:
            self.say(f"Created the data set “{dataset}” in {site.slug}.")
        self.say("\n".join([str(outcome), *outcome.problems]))
