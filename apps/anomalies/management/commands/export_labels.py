from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.label_files import labels_csv
from apps.anomalies.options import add_set, chosen_set
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Print the labels, with who gave them and when, as import_labels reads them."

    def add_arguments(self, parser: CommandParser) -> None:
        add_set(parser)

    def handle(self, **options: Any) -> None:
        self.print_csv(labels_csv(chosen_set(options)))
