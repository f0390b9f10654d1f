from typing import Any

from django.core.management.base import CommandParser

from apps.operations.credentials import revoke
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Revoke an API token, a display link or a camera's token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("named", metavar="ID", help="as `list_tokens` prints it, such as token-3")

    def handle(self, named: str, **options: Any) -> None:
        self.say(f"Revoked {named} ({revoke(named).name or 'unnamed'}).")
