from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.sites.people import get_user, password_path


class Command(MineCommand):
    help = "Print the one-time link, or its path on the server, at which someone chooses a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, username: str, **options: Any) -> str:
        return settings.PUBLIC_URL + password_path(get_user(username))
