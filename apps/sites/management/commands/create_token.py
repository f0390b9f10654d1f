from typing import Any

from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.sites.people import get_user
from apps.sites.sites import get_site
from apps.sites.tokens import create_token
from minesafety.refusal import Refusal


class Command(MineCommand):
    help = "Print a new API token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", help="alone: the token may post this site's readings and read its alarms")
        parser.add_argument("--user", help="the token may do all that this person may; with --site, there alone")
        parser.add_argument("--read-only", action="store_true", help="the token changes nothing")
        parser.add_argument("--name", default="", help="what it is for")

    def handle(self, site: str | None, user: str | None, name: str, read_only: bool, **options: Any) -> str:
        if not site and not user:
            raise Refusal("Say whose token it is, with --site or --user.")
        return create_token(name, get_site(site) if site else None, get_user(user) if user else None, read_only)
