from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.operations.backups.making import back_up
from apps.operations.backups.wording import contents, losses
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Write the database, the stored files and the secret key to one file. The server may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="such as mine.zip; an earlier one is replaced once this is whole")

    def handle(self, file: Path, **options: Any) -> None:
        manifest = back_up(file)
        self.say(f"Backed up {contents(manifest)} to {file}.{losses(manifest)}")
