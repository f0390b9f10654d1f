from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.commands import ImportCommand


class Command(ImportCommand):
    help = "Import readings from a monitoring system's exports, just as they are: all the files, or none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
        parser.add_argument("--site", required=True)
        self.add_mapping_options(parser)

    def run(self, options: dict[str, Any]) -> None:
        self.import_files(options["files"], options, self.mapping(options))
