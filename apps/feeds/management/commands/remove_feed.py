from typing import Any

from django.core.management.base import CommandParser

from apps.feeds.connections import remove_feed
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.refusal import Refusal


class Command(MineCommand):
    help = "Remove a feed. Its readings stay, and its sensors raise no more alarms for silence."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, help="as export_feeds prints it")
        parser.add_argument("--site", required=True)

    def handle(self, site: str, **options: Any) -> None:
        feed = get_site(site).feeds.filter(pk=options["id"]).first()
        if feed is None:
            raise Refusal(f"The site has no feed {options['id']}. The command export_feeds lists them.")
        remove_feed(feed, None)
        self.say(f"Removed “{feed.name}”.")
