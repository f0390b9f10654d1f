from typing import Any

from django.core.management.base import CommandParser

from apps.forecasts.policy import SETTINGS, change_policy, policy_of
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "Print, and optionally change, when a site raises predicted alerts and retrains its forecast."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--alert-chance", help="from 0.01 to 0.99")
        parser.add_argument("--retrain-days", help="a number of days, or never")
        parser.add_argument("--retrain-on-drift", choices=["yes", "no"])

    def handle(self, **options: Any) -> None:
        site, words = get_site(options["site"]), {"never": None, "yes": True, "no": False}
        changes = {name: words.get(options[name], options[name]) for name in SETTINGS if options[name] is not None}
        policy = change_policy(site, None, **changes) if changes else policy_of(site)
        self.print_csv(csv_lines(SETTINGS, [[getattr(policy, name) for name in SETTINGS]]))
