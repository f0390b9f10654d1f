from typing import Any

from django.core.management.base import CommandParser

from apps.forecasts.studies import start_backtest
from apps.jobs.runner import run_here
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site
from minesafety.tables import csv_lines

FIGURES = ("threshold", "caught", "minutes", "false_per_shift", "time_warned")


class Command(MineCommand):
    help = "Print what predicted alerts, and plain lower thresholds, would have caught in a period."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--limit", help="in the sensor's unit; by default its warning level")

    def handle(self, **options: Any) -> None:
        study = start_backtest(get_site(options["site"]), None, options, in_foreground=True)
        run_here(study.job, self.say)
        study.refresh_from_db()
        rows = (
            [rule, study.result["exceedances"], *(row[name] and round(row[name], 4) for name in FIGURES)]
            for rule in ("forecast", "plain")
            for row in study.result[rule]
        )
        self.print_csv(csv_lines(["rule", "exceedances", *FIGURES], rows))
