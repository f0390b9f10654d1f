from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.amendments import Action, amend
from apps.datasets.commands import ImportCommand, add_import_argument


class Command(ImportCommand):
    help = "Undo the last withdrawal or re-reading of an import."

    def add_arguments(self, parser: CommandParser) -> None:
        add_import_argument(parser)

    def run(self, options: dict[str, Any]) -> None:
        file = self.find_import(options)
        amend(file, Action.UNDONE, None, options["reason"], self.progress)
        self.say(f"{file.name} is {file.state} again, as it was before its last change.")
