import time
from typing import Any

from django.core.management.base import CommandParser

from apps.feeds import replays
from apps.feeds.models import Replay
from apps.feeds.playing import Player
from apps.sensors.readings import now_ms
from apps.sensors.selection import period
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.sites import get_site
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "Play a stored period into a copy of the site that pages nobody, and print the exceedances of both as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--speed", type=float, help="as if live, this many times as fast; all at once unless given")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--wait", action="store_true", help="only make the copy, so that its limits can be changed")
        action.add_argument("--start", type=int, metavar="N", help="play the replay that --wait made")
        action.add_argument("--remove", type=int, metavar="N", help="delete a replay and its copy")

    def handle(self, speed: float | None, wait: bool, start: int | None, remove: int | None, **options: Any) -> None:
        site = get_site(options["site"])
        if start is None and remove is None:
            replay = replays.create_replay(site, None, *period(site, options), speed, wait=True)
            self.say(f"Replay {replay.pk} plays into the site “{replay.copy.slug}”.")
        elif found := site.replays.filter(pk=start or remove or 0).first():
            replay = found
        else:
            raise Refusal(f"{site} has no replay {start or remove}.")
        if remove:
            replays.remove_replay(replay)
        elif not wait:
            self.play(replay)
            self.print_csv(csv_lines(replays.Compared._fields, replays.comparison(replay)))

    def play(self, replay: Replay) -> None:
        replays.start_replay(replay)
        player = Player(replay)
        try:
            while player.advance(now_ms()):
                time.sleep(0.5 if replay.speed else 0)
        except KeyboardInterrupt:
            replays.stop_replay(replay)
        replay.refresh_from_db()
        if replay.state != Replay.State.FINISHED:
            raise Refusal(replay.error or "The replay was stopped.")
