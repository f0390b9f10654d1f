from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.commands import ImportCommand, add_import_argument
from apps.datasets.downloads import unreadable_csv


class Command(ImportCommand):
    help = "Print the cells of an import that could not be read: file,row,column,value,reason."

    def add_arguments(self, parser: CommandParser) -> None:
        add_import_argument(parser, with_reason=False)

    def run(self, options: dict[str, Any]) -> None:
        self.print_csv([unreadable_csv(self.find_import(options))])
