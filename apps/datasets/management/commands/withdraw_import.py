from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.amendments import Action, amend
from apps.datasets.commands import ImportCommand, add_import_argument


class Command(ImportCommand):
    help = "Hide a wrong import's readings and supersede its alarms. undo_import brings them back."

    def add_arguments(self, parser: CommandParser) -> None:
        add_import_argument(parser)

    def run(self, options: dict[str, Any]) -> None:
        file = self.find_import(options)
        amend(file, Action.WITHDRAWN, None, options["reason"], self.progress)
        self.say(f"Withdrew {file.name}.")
