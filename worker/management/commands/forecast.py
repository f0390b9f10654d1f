from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from apps.forecasts.current import SensorForecast, site_forecasts
from apps.forecasts.studies import required_version
from apps.sensors.readings import from_ms
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.tables import csv_lines
from worker.tasks.forecast_upkeep import refresh_site

COLUMNS = "origin sensor lead_minutes forecast low high unit expected_peak p_warning p_alarm reason"


class Command(MineCommand):
    help = "Forecast each methane sensor from its newest readings, or say why it cannot be."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        required_version(site)
        refresh_site(site)
        forecasts = site_forecasts(site)
        for remark in filter(None, [forecasts.drift, site.is_simulated and "This site's data is simulated."]):
            self.say(str(remark))
        self.print_csv(csv_lines(COLUMNS.split(), (line for row in forecasts.sensors for line in _lines(row))))


def _lines(row: SensorForecast) -> Iterator[list[Any]]:
    sensor = row.sensor
    if row.origin is None:
        yield [None, sensor.tag, None, None, None, None, sensor.unit, None, None, None, row.reason]
        return
    for lead in row.leads:
        whole = [row.peak, row.chances.get("warning"), row.chances.get("alarm")]
        values = [lead[name] for name in ("minutes", "forecast", "low", "high")]
        origin = sensor.site.iso(from_ms(row.origin))
        yield [origin, sensor.tag, *values, sensor.unit, *(whole if lead is row.at_horizon else [None] * 3), ""]
