from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.reports.files import report_file
from apps.reports.report import chosen_report
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Write a report. With --from or --to alone it covers a day, and with neither the last day with data."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--out", required=True, type=Path, help="a file name ending in .pdf or .xlsx")
        parser.add_argument("--sensor", action="append", help="a tag; may be repeated")

    def handle(self, **options: Any) -> None:
        report, path = chosen_report(get_site(options["site"]), options, options["sensor"]), Path(options["out"])
        path.write_bytes(report_file(report, path.suffix[1:].lower(), self.say))
        self.say(f"Wrote the report for {report.title} to {path}.")
