from typing import Any

from django.core.management.base import CommandParser

from apps.jobs.runner import run_here
from apps.jobs.upkeep import sweep
from apps.operations.retention import pruning
from apps.operations.retention.kinds import KINDS
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site


class Command(MineCommand):
    help = "Say how much of a site's old data would go and, with --delete, delete it for good."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("--site", required=True)
        parser.add_argument("--before", required=True, help="the first time to keep, such as 2024-01-01")
        parser.add_argument("--delete", action="store_true", help="without it, nothing is changed")
        parser.add_argument("--by", help="the name to log it under; by default, your account on this machine")
        parser.add_argument("--reason", default="")

    def handle(self, kind: str, before: str, delete: bool, by: str | None, reason: str, **options: Any) -> None:
        site = get_site(options["site"])
        found = pruning.preview(site, kind, before)
        for tag, why in found.spared.items():
            self.say(f"{tag} loses nothing: {why}.")
        if not delete:
            self.say(f"This would delete {found.amount}. {found.kind.explanation} Add --delete to go ahead.")
            return
        sweep(patience=1)  # with no server running, nothing else notices that an earlier deletion was killed
        result = run_here(pruning.ask_for(site, kind, before, by, reason, in_foreground=True), self.say)
        self.say(f"Deleted {result['deleted']:,} {found.kind.noun}.")
