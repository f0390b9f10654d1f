from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.commands import ImportCommand
from apps.datasets.layouts.mapping import CHOICES, Mapping
from apps.datasets.layouts.reader import open_file
from minesafety.refusal import Refusal


class Command(ImportCommand):
    help = "Import the sensor register: tag,name,kind,unit,warning,alarm, or a CDDY file. Blank cells change nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--site", required=True)
        parser.add_argument("--timezone", help="for a new site (default: UTC)")
        for name in ("decimal", "encoding"):
            parser.add_argument(f"--{name}", help=f"one of {', '.join(CHOICES[name])}")

    def run(self, options: dict[str, Any]) -> None:
        path, mapping = options["file"], Mapping.from_json(options)
        with open_file(path, mapping) as reader:
            if not reader.register:
                raise Refusal(
                    f"{path.name} is not a sensor register, which has a column “tag” and any of name, kind, unit, "
                    f"warning and alarm. Its columns are: {', '.join(reader.tables[0].headings)[:200]}."
                )
        self.import_files([path], options, mapping)
