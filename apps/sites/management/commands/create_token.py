from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from apps.sites.tokens import create_token
from minesafety.refusal import Refusal


class Command(MineCommand):
    help = "Print a new API token."

    def add_arguments(self, parser: CommandParser) -> None:
        owner = parser.add_mutually_exclusive_group(required=True)
        owner.add_argument("--site", help="the token may post this site's readings and read its alarms")
        owner.add_argument("--user", help="the token may do all that this person may")
        parser.add_argument("--name", default="", help="what it is for")

    def handle(self, site: str | None, user: str | None, name: str, **options: Any) -> str:
        if site:
            return create_token(name, site=get_site(site))
        if person := User.objects.filter(username=user).first():
            return create_token(name, user=person)
        raise Refusal(f"There is no user “{user}”.")
