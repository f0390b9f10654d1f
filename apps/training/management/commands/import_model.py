from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.datasets import WORKSPACE
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from apps.training.commands import add_person, score_table
from apps.training.exchange import import_version


class Command(MineCommand):
    help = "Add an exported model to a site or data set, without activating it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--site", default=WORKSPACE)
        parser.add_argument("--dataset", default="", help="for a model that belongs to a data set")
        add_person(parser)

    def handle(self, file: Path, site: str, dataset: str, by: str | None, **options: Any) -> None:
        with file.open("rb") as content:
            version = import_version(get_site(site), content, by, dataset)
        self.say(f"Imported {version}. To use it: activate_model {version.pk}")
        self.print_csv(score_table([version]))
