from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from apps.fire.cameras import save_camera
from apps.fire.models import Camera, Zone
from apps.fire.zones import find_zone, save_zone
from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.fusion.rule import DEFAULT, PAPER


class Command(MineCommand):
    help = "Create a fire zone, or change one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--site", required=True)
        parser.add_argument("--sensors", nargs="*", metavar="TAG", help="in place of those that it has")
        parser.add_argument("--cameras", nargs="+", metavar="NAME", default=[], help="to add, or to move here")
        parser.add_argument("--rule", choices=[DEFAULT, PAPER])

    def handle(self, name: str, sensors: list[str] | None, cameras: list[str], **options: Any) -> None:
        site = get_site(options["site"])
        with transaction.atomic():
            zone = save_zone(find_zone(site, name) or Zone(site=site, name=name), None, None, sensors, options["rule"])
            for camera in cameras:
                known = site.cameras.filter(name__iexact=camera.strip()).first()
                save_camera(known or Camera(site=site), None, zone=zone, name=known.name if known else camera)
        inputs = [*(sensor.tag for sensor in zone.sensors.all()), *(camera.name for camera in zone.cameras.all())]
        self.say(f"The zone “{zone}” has {', '.join(inputs) or 'no inputs'}.")
