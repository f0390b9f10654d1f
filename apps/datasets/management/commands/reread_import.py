from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.amendments import Action, amend
from apps.datasets.commands import ImportCommand, add_import_argument
from apps.datasets.layouts.mapping import Mapping


class Command(ImportCommand):
    help = "Read an imported file again with another zone, unit, date order or other correction."

    def add_arguments(self, parser: CommandParser) -> None:
        add_import_argument(parser)
        self.add_mapping_options(parser)

    def run(self, options: dict[str, Any]) -> None:
        file = self.find_import(options)
        before = Mapping.from_json(file.latest.mapping if file.latest else {})
        file.mapping = before.updated(self.mapping(options)).to_json()
        amend(file, Action.REREAD, None, options["reason"], self.progress)
        self.tell(file)
