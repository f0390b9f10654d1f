from typing import Any

from django.core.management.base import CommandParser

from apps.reports import archive
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.tables import csv_lines

COLUMNS = ["id", "kind", "title", "revision", "state", "made", "signed_by", "changes"]


class Command(MineCommand):
    help = "List a site's stored reports as CSV, newest first. `report --stored ID` writes one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--kind")
        parser.add_argument("--state", help="draft, signed or affected")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        rows = (
            (
                *(one.pk, one.kind, one.title, one.revision, one.state),
                one.made_at and site.iso(one.made_at.replace(microsecond=0)),
                "; ".join(signature.name for signature in one.signatures.all()),
                "; ".join(one.changes),
            )
            for one in archive.listed(site, options)
        )
        self.print_csv(csv_lines(COLUMNS, rows))
