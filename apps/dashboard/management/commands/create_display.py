from typing import Any

from django.core.management.base import CommandParser

from apps.dashboard.displays import create_display
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Print the path of a new link that shows a site's wall display, read-only, until it is revoked."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--name", default="", help="where the screen is")

    def handle(self, site: str, name: str, **options: Any) -> None:
        self.stdout.write(create_display(get_site(site), name, "a command")[1])
