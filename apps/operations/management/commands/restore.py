from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.models import Message
from apps.operations.backups import restoring
from apps.operations.backups.wording import contents, losses
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Fill an empty installation from a backup of this release or an earlier one. It needs no migrate first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--check", action="store_true", help="only check that the backup is whole and can be read")
        parser.add_argument(
            "--rehearsal",
            action="store_true",
            help="for a copy beside the real server: leave out notification destinations and MQTT feeds",
        )

    def handle(self, file: Path, check: bool, rehearsal: bool, **options: Any) -> None:
        manifest = restoring.check(file) if check else restoring.restore(file, rehearsal)
        done = f"{file} is whole. It holds" if check else "Restored"
        self.say(f"{done} {contents(manifest)}, as at {manifest.made_at[:19].replace('T', ' ')} UTC.{losses(manifest)}")
        if not check and (owed := Message.objects.filter(sent_time=None).count()):
            self.say(f"Notifications that had not been sent ({owed:,}) will go out when the server starts.")
