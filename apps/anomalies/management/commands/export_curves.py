from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.curve_files import curves_csv
from apps.anomalies.options import add_set, chosen_set
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Print a data set's curves with their labels, as import_curves reads them."

    def add_arguments(self, parser: CommandParser) -> None:
        add_set(parser)

    def handle(self, **options: Any) -> None:
        self.print_csv(curves_csv(chosen_set(options)))
