from typing import Any

from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.training.commands import add_person, get_version
from apps.training.versions import activate, undo_activation


class Command(MineCommand):
    help = "Make a model version the active one, or undo that."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("number", type=int, metavar="VERSION")
        parser.add_argument("--undo", action="store_true", help="go back to the version that was active before it")
        add_person(parser)

    def handle(self, number: int, undo: bool, by: str | None, **options: Any) -> None:
        version = get_version(number)
        if undo:
            self.say(f"The active model is now {undo_activation(version, by, at_once=True) or 'none'}.")
        else:
            activate(version, by, at_once=True)
            self.say(f"The active model is now {version}.")
