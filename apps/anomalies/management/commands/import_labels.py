from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.label_files import import_labels
from apps.anomalies.options import add_date_order, add_overwrite, add_set, chosen_set
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Record labels from a file with the columns sensor, start, end and label, or curve and label."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        add_set(parser)
        add_date_order(parser)
        add_overwrite(parser)

    def handle(self, **options: Any) -> None:
        dataset, order = chosen_set(options), options["date_order"]
        self.say(str(import_labels(dataset, options["file"], None, options["overwrite"], date_order=order)))
