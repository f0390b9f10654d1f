from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.datasets import WORKSPACE
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from apps.training.commands import score_table
from apps.training.versions import listed_versions


class Command(MineCommand):
    help = "Print a site's model versions, newest first, each with its headline score beside the baseline."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", default=WORKSPACE)
        parser.add_argument("--all-scores", action="store_true", help="a row for each score")

    def handle(self, site: str, all_scores: bool, **options: Any) -> None:
        self.print_csv(score_table(listed_versions(get_site(site)), None if all_scores else 1))
