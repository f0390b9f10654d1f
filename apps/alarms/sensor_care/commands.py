"""What the commands that change sensors share."""

from typing import Any

from django.core.management.base import CommandParser

from apps.jobs import runner
from apps.jobs.models import Job
from apps.sensors.models import Sensor
from apps.sensors.readings import to_ms
from apps.sensors.selection import named_sensors
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site


class SensorCommand(MineCommand):
    """Changes the sensors that it is given, at a time and for a reason."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", required=True)
        parser.add_argument("--sensor", required=True, action="append", help="a tag; may be repeated")
        parser.add_argument("--since", help="when it happened, such as 2026-03-14T08:00; now by default")
        parser.add_argument("--reason", default="")
        parser.add_argument("--by", help="the name to record; the account's by default")

    def handle(self, **options: Any) -> None:
        site = get_site(options["site"])
        since = to_ms(site.parse_time(options["since"])) if options["since"] else None
        self.change(named_sensors(site, options["sensor"]), options, since=since, reason=options["reason"])

    def change(self, sensors: list[Sensor], options: dict[str, Any], **dating: Any) -> None:
        raise NotImplementedError

    def finish(self, job: Job | None) -> None:
        if job:
            runner.run_here(job, self.say)

    def say_limits(self, sensor: Sensor) -> None:
        self.say(f"{sensor}: {'; '.join(sensor.limits.describe()) or 'no limits'}.")
