"""The feeds process: a thread for each broker and folder, one for replays, and one that tidies the store."""

from functools import partial
from threading import Event, Thread

from apps.feeds import mqtt
from apps.feeds.batches import note_problem
from apps.feeds.folder.watching import watch
from apps.feeds.heartbeats import EVERY_SECONDS, FEEDS, beat
from apps.feeds.models import Feed
from apps.feeds.playing import Players
from apps.feeds.service import repeat
from apps.sensors import store
from apps.sensors.readings import now_ms
from minesafety.refusal import Refusal

READERS = {Feed.Kind.MQTT.value: mqtt.listen, Feed.Kind.FOLDER.value: watch}
RETRY_SECONDS = 2.0
TIDY_SECONDS = 5


def run_feeds(stop: Event) -> None:
    for action, seconds in ((store.tidy, TIDY_SECONDS), (Players().advance, 0.5)):
        Thread(target=repeat, args=[action, seconds, stop], daemon=True).start()
    readers = Readers()
    try:
        repeat(readers.follow_settings, 1, stop)
    finally:
        readers.stop()


class Readers:
    def __init__(self) -> None:
        self._stops: dict[tuple[int, int], Event] = {}  # by the feed's id and version
        self._beaten_at = 0

    def follow_settings(self) -> None:
        wanted = set(Feed.objects.filter(kind__in=READERS).values_list("pk", "version"))
        for key in self._stops.keys() - wanted:
            self._stops.pop(key).set()
        for key in wanted - self._stops.keys():
            stop = self._stops[key] = Event()
            Thread(target=repeat, args=[partial(_read, *key, stop), RETRY_SECONDS, stop], daemon=True).start()
        if abs(now_ms() - self._beaten_at) >= EVERY_SECONDS * 1000:
            self._beaten_at = now_ms()
            beat(FEEDS, self._beaten_at)

    def stop(self) -> None:
        for stop in self._stops.values():
            stop.set()


def _read(pk: int, version: int, stop: Event) -> None:
    if feed := Feed.objects.select_related("site").filter(pk=pk, version=version).first():
        try:
            READERS[feed.kind](feed, stop)
        except Refusal as refusal:
            note_problem(feed, str(refusal))
        except Exception as error:
            note_problem(feed, f"It failed on the server ({type(error).__name__}), and is being tried again.")
            raise
