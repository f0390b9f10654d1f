from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.datasets.layouts.mapping import CHOICES
from apps.feeds.connections import add_feed
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site

PLAIN = ("name", "delay_seconds", "host", "port", "topic", "username", "use_tls")


class Command(MineCommand):
    help = "Have the server subscribe to an MQTT broker, or watch a folder for CSV and CDSS files."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--name")
        parser.add_argument("--delay-seconds", type=int, help="how long readings may take to arrive; 60 unless given")
        place = parser.add_mutually_exclusive_group(required=True)
        place.add_argument("--broker", dest="host", help="a host name or address")
        place.add_argument("--folder", type=Path)
        broker, folder = parser.add_argument_group("for a broker"), parser.add_argument_group("for a folder")
        broker.add_argument("--port", type=int)
        broker.add_argument("--topic")
        broker.add_argument("--username")
        broker.add_argument("--password-file", type=Path)
        broker.add_argument("--tls", dest="use_tls", action="store_true", default=None)
        broker.add_argument("--authority-file", type=Path, help="the mine's own certificate authority, in PEM form")
        folder.add_argument("--timezone", help="of times with no offset; the site's unless given")
        for name, choices in CHOICES.items():
            folder.add_argument(f"--{name.replace('_', '-')}", choices=list(choices))

    def handle(self, site: str, folder: Path | None, **options: Any) -> None:
        given = {name: options[name] for name in PLAIN if options[name] is not None}
        for name in ("password", "authority"):
            if path := options[f"{name}_file"]:
                given[name] = path.read_text("utf-8-sig", errors="replace").rstrip("\r\n")
        if mapping := {name: options[name] for name in ("timezone", *CHOICES) if options[name]}:
            given["mapping"] = mapping
        if folder:
            given["folder"] = str(folder.absolute())
        feed = add_feed(get_site(site), "folder" if folder else "mqtt", None, **given)
        self.say(f"Added feed {feed.pk}, “{feed.name}”. It is read while `serve` or `feeds` runs.")
