from typing import Any

from django.core.management.base import CommandParser

from apps.sensors.models import Sensor
from apps.sensors.quality import data_quality, newest_time
from apps.sensors.readings import Quality, from_ms
from apps.sensors.selection import chosen_sensors
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site
from minesafety.tables import csv_lines

COLUMNS = [
    *("sensor", "from", "to", "coverage", "step_seconds", "gaps", "gap_seconds", "stuck", "stuck_seconds"),
    *(quality.word for quality in Quality),
    "conflicting",
]


class Command(MineCommand):
    help = "Print each sensor's coverage, gaps, stuck stretches, sampling rate and counts by quality as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--sensor", action="append", help="a tag; may be repeated")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        sensors, newest = chosen_sensors(site, options["sensor"]), newest_time(site)
        self.print_csv(csv_lines(COLUMNS, [_row(sensor, options, newest) for sensor in sensors]))


def _row(sensor: Sensor, options: dict[str, Any], newest: int) -> list[Any]:
    if sensor.last_time is None:
        return [sensor.tag, None, None, 0, *[None] * (len(COLUMNS) - 4)]
    found = data_quality(sensor, options, newest)
    return [
        sensor.tag,
        *(sensor.site.iso(from_ms(time)) for time in (found.figures.start, found.figures.end)),
        *(found.figures.coverage, found.step_seconds),
        *(found.gaps.count, found.gaps.seconds, found.stuck.count, found.stuck.seconds),
        *(*found.counts.values(), found.conflicting),
    ]
