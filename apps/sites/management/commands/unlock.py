from typing import Any

from django.core.management.base import CommandParser

from apps.sites import throttle
from apps.sites.commands import MineCommand
from apps.sites.people import get_user


class Command(MineCommand):
    help = "End the wait that wrong passwords have put on an account."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, username: str, **options: Any) -> None:
        user = get_user(username)
        throttle.unlock(user.username)
        self.say(f"{user} may sign in at once.")
