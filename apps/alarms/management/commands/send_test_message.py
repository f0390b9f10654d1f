from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.notifications.delivery import claim, deliver
from apps.alarms.notifications.destinations import queue_test
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.refusal import Refusal


class Command(MineCommand):
    help = "Send a test message to one of a site's destinations, with anything else that it is owed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("destination", help="its name")
        parser.add_argument("--site", required=True)

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        destination = site.destinations.filter(name=options["destination"]).first()
        if destination is None:
            known = ", ".join(site.destinations.values_list("name", flat=True)) or "none yet"
            raise Refusal(f"There is no destination “{options['destination']}”. The destinations are: {known}.")
        queue_test(destination, None)
        if not claim(destination):
            self.say("The server is sending to it, and will take the test from the outbox.")
        elif error := deliver(destination):
            raise Refusal(f"It was not delivered, and stays in the outbox: {error}")
        else:
            self.say(f"“{destination}” accepted the message.")
