from argparse import BooleanOptionalAction
from typing import Any

from django.core.management.base import CommandParser

from apps.heating.indices import INDICES
from apps.heating.models import SENSOR_KINDS
from apps.heating.points import HIGHEST, SWITCHES, find_point, read_periods, save_point
from apps.sensors.selection import chosen_sensors
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from apps.training.commands import add_person
from minesafety.refusal import Refusal


class Command(MineCommand):
    help = "Add a sampling point, or change its sensors, limits and settings."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--site", required=True)
        for name in SENSOR_KINDS:
            parser.add_argument(f"--{name.replace('_', '-')}", metavar="TAG", help="blank for none")
        for name in HIGHEST:
            parser.add_argument(f"--{name.replace('_', '-')}", type=float)
        for name in SWITCHES:
            parser.add_argument(
                f"--{name.removeprefix('is_').replace('_', '-')}", dest=name, action=BooleanOptionalAction
            )
        parser.add_argument("--limit", action="append", metavar="INDEX=WARNING:ALARM", help=", ".join(INDICES))
        parser.add_argument("--nitrogen", action="append", metavar="'START to END'", help="replaces all its periods")
        parser.add_argument("--reason", default="")
        add_person(parser)

    def handle(self, name: str, **options: Any) -> None:
        site = get_site(options["site"])
        given = {key: value for key, value in options.items() if value is not None}
        changes = {key: given[key] for key in (*HIGHEST, *SWITCHES) if key in given}
        changes |= {
            key: chosen_sensors(site, [tag])[0] if (tag := given[key]) else None for key in given.keys() & SENSOR_KINDS
        }
        if "limit" in given:
            changes["limits"] = dict(map(_limit, given["limit"]))
        if "nitrogen" in given:
            changes["nitrogen_periods"] = read_periods(site, given["nitrogen"])
        found = find_point(site, name)
        changes["name"] = found.name if found else name
        point = save_point(site, found.pk if found else None, options["by"], options["reason"], **changes)
        self.say(f"{'Changed' if found else 'Added'} the sampling point “{point}”.")


def _limit(text: str) -> tuple[str, list[float | None]]:
    try:
        index, both = text.split("=")
        warning, alarm = (float(limit) if limit.strip() else None for limit in both.split(":"))
    except ValueError:
        raise Refusal(
            f"“{text[:60]}” is not a limit. Write it like graham=0.4:1, or young=:0.5 for no warning."
        ) from None
    return index.strip().lower(), [warning, alarm]
