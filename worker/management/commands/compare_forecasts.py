from typing import Any

from django.core.management.base import CommandParser

from apps.forecasts.studies import start_comparison
from apps.jobs.runner import run_here
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.tables import csv_lines

ERRORS = ("mae", "rmse", "mape", "r2")


class Command(MineCommand):
    help = "Train every forecast model with its defaults, and print its errors on the site's newest days."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--model", action="append", default=[], help="only this one; may be repeated")

    def handle(self, **options: Any) -> None:
        study = start_comparison(get_site(options["site"]), None, options["model"], in_foreground=True)
        run_here(study.job, self.say)
        study.refresh_from_db()
        rows = (
            [model["model"], lead["lead"], *(lead[name] and round(lead[name], 6) for name in ERRORS)]
            for model in study.result["models"]
            for lead in model["by_lead"]
        )
        self.print_csv(csv_lines(["model", "lead_minutes", *ERRORS], rows))
