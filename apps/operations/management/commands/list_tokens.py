from typing import Any

from django.core.management.base import CommandParser

from apps.operations.credentials import Listed, credentials
from apps.sites.commands import MineCommand
from apps.sites.models import Site
from apps.sites.people import get_user
from apps.sites.sites import get_site
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "Print the API tokens, display links and camera tokens as CSV, without their secrets."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site")
        parser.add_argument("--user")

    def handle(self, site: str | None, user: str | None, **options: Any) -> None:
        rows = []
        for one in credentials(get_site(site) if site else None, get_user(user) if user else None):
            used_at = one.used_at and (one.site or Site()).iso(one.used_at.replace(microsecond=0))
            owners = (one.site and one.site.slug, one.user and one.user.username)
            rows.append((one.id, *owners, one.name, one.rights, one.created_by, used_at))
        self.print_csv(csv_lines(Listed._fields, rows))
