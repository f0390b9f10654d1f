from typing import Any

from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from apps.training import reviews
from apps.training.commands import add_person, get_version
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "List the active models whose sensors were moved, replaced or retired, or keep one after looking at it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--keep", type=int, metavar="VERSION")
        parser.add_argument("--note", default="", help="why it still holds")
        add_person(parser)

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        if options["keep"] is not None:
            if (version := get_version(options["keep"])).site != site:
                raise Refusal(f"Version {version.pk} belongs to another site.")
            reviews.keep_after_review(version, options["by"], options["note"])
        rows = ((one.pk, one.task, one.model, reviews.in_words(why)) for one, why in reviews.under_review(site))
        self.print_csv(csv_lines(("version", "task", "model", "why"), rows))
