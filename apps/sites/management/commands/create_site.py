from typing import Any

from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.sites.sites import create_site


class Command(MineCommand):
    help = "Create a site and print its slug."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--timezone", default="UTC", help="such as Asia/Shanghai")

    def handle(self, name: str, timezone: str, **options: Any) -> str:
        return create_site(name, timezone).slug
