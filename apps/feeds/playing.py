"""Feeding a replay's readings to its copy, through the intake that real feeds use."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from apps.alarms.ingest import BUILT_IN, ingest_batch
from apps.feeds.models import Replay
from apps.feeds.replays import end_replay
from apps.sensors import store
from apps.sensors.readings import now_ms
from minesafety.refusal import Refusal

READINGS_AT_ONCE = 100_000


class Player:
    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        copies = {sensor.tag: sensor for sensor in replay.copy.sensors.all()}
        self._sensors = [sensor for sensor in replay.site.sensors.all() if sensor.tag in copies]
        self._copies = [copies[sensor.tag] for sensor in self._sensors]
        self._windows = self._read()
        self._batch, self._read_to = store.Batch.of([]), replay.position

    def advance(self, now: int) -> bool:
        """Plays what is due, up to a window of it. Says whether the replay goes on."""
        replay = self.replay
        playing = Replay.objects.filter(pk=replay.pk, state=Replay.State.PLAYING)
        if not playing.exists():
            return False
        try:
            self._play(now)
        except Refusal as refusal:
            end_replay(replay, Replay.State.STOPPED, str(refusal))
            return False
        playing.filter(position__lt=replay.position).update(position=replay.position)
        goes_on = replay.position < replay.end_time and playing.exists()
        if not goes_on:  # even if it was stopped meanwhile, as this step has put its sensors under watch again
            end_replay(replay, Replay.State.FINISHED)
        return goes_on

    def _play(self, now: int) -> None:
        replay, began_at = self.replay, self.replay.began_at or now
        if replay.position >= self._read_to:
            self._batch, self._read_to = next(self._windows, (self._batch, replay.end_time))
        due = replay.start_time + int((now - began_at) * replay.speed) if replay.speed else replay.end_time
        until, times = max(min(due, self._read_to), replay.position), self._batch.readings.times
        batch = self._batch[(times >= replay.position) & (times < until)]
        if replay.speed:  # as if it were happening now
            times = began_at + ((batch.readings.times - replay.start_time) / replay.speed).astype(np.int64)
            batch = replace(batch, readings=replace(batch.readings, times=times))
        ingest_batch(replay.copy, [sensor.tag for sensor in self._sensors], batch, BUILT_IN if replay.speed else None)
        replay.position = until

    def _read(self) -> Iterator[tuple[store.Batch, int]]:
        for start, end in store.windows(self._sensors, self.replay.position, self.replay.end_time, READINGS_AT_ONCE):
            each = zip(self._sensors, self._copies, store.read_each(self._sensors, start, end), strict=True)
            yield store.Batch.of([store.in_unit(copy, sensor.unit, readings) for sensor, copy, readings in each]), end


class Players:
    """All the replays that are playing."""

    def __init__(self) -> None:
        self._players: dict[int, Player] = {}

    def advance(self) -> None:
        # One that fails is made afresh next time, from its stored position.
        earlier, self._players = self._players, {}
        for replay in Replay.objects.filter(state=Replay.State.PLAYING).select_related("site", "copy"):
            player = earlier.get(replay.pk) or Player(replay)
            if player.advance(now_ms()):
                self._players[replay.pk] = player
