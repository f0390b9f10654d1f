from typing import Any

from django.core.management.base import CommandParser

from apps.operations.status.checks import NAMES, run_checks
from apps.sites.commands import MineCommand
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "Print the installation's checks as CSV, and end with status 1 unless all of them pass."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, metavar="CHECK", help=", ".join(NAMES))

    def handle(self, only: list[str], **options: Any) -> None:
        checks = [check for check in run_checks() if check.name in only]
        self.print_csv(csv_lines(("check", "state", "detail"), ((one.name, one.state, one.detail) for one in checks)))
        if faults := [check.name for check in checks if not check.is_ok]:
            raise Refusal(f"These checks do not pass: {', '.join(faults)}.")
