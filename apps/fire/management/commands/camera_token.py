from typing import Any

from django.core.management.base import CommandParser

from apps.fire.cameras import find_camera, renew_token
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Print a new token for a camera's edge process. The one before stops working."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--site", required=True)

    def handle(self, name: str, site: str, **options: Any) -> str:
        return renew_token(find_camera(get_site(site), name))
