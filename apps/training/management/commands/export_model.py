import shutil
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.training.commands import get_version
from apps.training.files import export_name, open_file


class Command(MineCommand):
    help = "Write a model version to a file that import_model reads."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("number", type=int, metavar="VERSION")
        parser.add_argument("--out", type=Path, help="a file that does not exist yet")

    def handle(self, number: int, out: Path | None, **options: Any) -> None:
        version = get_version(number)
        out = out or Path(export_name(version))
        with open_file(version) as stored, out.open("xb") as copy:
            shutil.copyfileobj(stored, copy)
        self.say(f"Wrote {version} to {out}.")
