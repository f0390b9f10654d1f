from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.models import Change
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "Print the audit trail of a site's imports, oldest first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        changes = Change.objects.filter(file__site=site).order_by("pk")
        rows = changes.values_list(
            "made_at", "file", "file__name", "action", "user__username", "reason", "file__sha256"
        )
        header = ("time", "import", "file", "action", "user", "reason", "sha256")
        self.print_csv(csv_lines(header, ((site.iso(time), *rest) for time, *rest in rows)))
