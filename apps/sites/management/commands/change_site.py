from typing import Any

from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.sites.sites import change_site, get_site


class Command(MineCommand):
    help = "Change a site's name or time zone. Its slug stays."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--name")
        parser.add_argument("--timezone", help="such as Asia/Shanghai")
        parser.add_argument("--confirm", action="store_true", help="change the zone of a site that is in use")

    def handle(self, site: str, name: str | None, timezone: str | None, confirm: bool, **options: Any) -> None:
        changed = change_site(get_site(site), None, name, timezone, confirm)
        self.say(f"The site “{changed.slug}” is called “{changed.name}”, in the time zone {changed.timezone}.")
