from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.datasets import get_dataset
from apps.pictures.exporting import FORMATS, write_zip
from apps.pictures.sets import TASK
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Write a data set's pictures and labels as a zip."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dataset", required=True)
        parser.add_argument("--site", help="default: workspace")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE")
        parser.add_argument("--format", default=FORMATS[0], choices=FORMATS)
        parser.add_argument("--labels-only", action="store_true")

    def handle(self, **options: Any) -> None:
        dataset = get_dataset(options["dataset"], TASK, options["site"])
        with options["out"].open("wb") as file:
            write_zip(dataset, file, options["format"], not options["labels_only"])
        self.say(f"Wrote {options['out']}.")
