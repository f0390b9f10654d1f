from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.limits import check_past
from apps.alarms.revisions import Dating
from apps.datasets.commands import ImportCommand
from apps.datasets.layouts.mapping import CHOICES, Mapping
from apps.datasets.layouts.reader import open_file
from apps.sensors.readings import EARLIEST, to_ms
from apps.sites.sites import get_site
from minesafety.refusal import Refusal


class Command(ImportCommand):
    help = "Import the sensor register: tag,name,kind,unit,warning,alarm, or a CDDY file. Blank cells change nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--site", required=True)
        parser.add_argument("--timezone", help="for a new site (default: UTC)")
        when = parser.add_mutually_exclusive_group()
        when.add_argument(
            "--since", help="from when changed limits hold (default: now; all history for a first set-up)"
        )
        when.add_argument("--correction", action="store_true", help="apply changed limits to all history")
        parser.add_argument("--reason", default="", help="kept with each change (default: the file's name)")
        parser.add_argument("--by", help="the name to record; the account's by default")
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
        site = options["since"] and get_site(options["site"])
        check_past(since := to_ms(site.parse_time(options["since"])) if site else None)
        self.dating = Dating(EARLIEST if options["correction"] else since, options["reason"], options["by"])
        self.import_files([path], options, mapping)
