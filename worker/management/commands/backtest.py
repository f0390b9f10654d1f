from typing import Any

from django.core.management.base import CommandParser

from apps.forecasts.studies import checked_limit, required_version
from apps.sensors.readings import to_ms
from apps.sensors.selection import period
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "Print the active model's forecast from every time step of a period, using nothing later than each origin."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--limit", help="for p_exceed, in the sensor's unit; by default its warning level")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        version, limit, (start, end) = required_version(site), checked_limit(options["limit"]), period(site, options)
        from worker.tasks.forecast_backtest import COLUMNS, Backtest  # imports torch, so after the quick refusals
        from worker.tasks.forecast_data import load_forecaster

        test = Backtest(site, load_forecaster(version), start, end, limit)
        if version.data_end and to_ms(version.data_end) >= test.start:
            self.say(
                f"The model learnt from readings up to {site.iso(version.data_end)}, so forecasts before then flatter "
                "it. For a fair test, train with --until and start there."
            )
        if test.untrained:
            self.say(f"The model was not trained on {', '.join(test.untrained)}. Train again to include them.")
        if not version.beats_baseline:
            self.say("The model did not beat no change on held-back days, so it raises no alerts.")
        if site.is_simulated:
            self.say("This site's data is simulated.")
        self.print_csv(csv_lines(COLUMNS, test.rows()))
