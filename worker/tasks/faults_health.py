"""Following one machine's health, step by step, against its own normal."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from apps.equipment.findings import BACK_TO_NORMAL, Findings
from apps.equipment.log import Life, lives_of
from apps.equipment.memory import TREND_BUCKETS, TREND_SPAN, Past, Recent
from apps.equipment.models import Score
from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import EARLIEST, Readings
from minesafety.epoch import HOUR, MINUTE
from minesafety.refusal import Refusal
from worker.ml.faults import health
from worker.ml.faults.data import Driver
from worker.tasks.faults_steps import Rig, Steps, read_history, stop_level, whole_cycles

LEARNING = 72 * HOUR  # of running: three rounds of the shifts
FIRM_AFTER = 24  # running hours; a normal from fewer has not seen a whole day, so it must be free to grow
GROWTH = 1.25  # a provisional normal is learnt again whenever the running has grown by this much
STEPS_TO_STALE, SOONEST_STALE = 3, 5 * MINUTE


@dataclass
class Track:
    """A machine while it is being scored."""

    rig: Rig
    score: Score
    found: Findings
    recent: Recent
    cycle_minutes: int
    past: Past | None = None  # loaded only when it is to change
    # After a replay, for the trend: each earlier life, with the times and values of its cycles.
    lives: list[tuple[Life, np.ndarray, np.ndarray]] = field(default_factory=list)
    is_replayed: bool = False

    @property
    def width(self) -> int:
        return self.score.step or MINUTE

    @property
    def cycle_size(self) -> int:
        return max(round(self.cycle_minutes * MINUTE / self.width), 1)

    @property
    def cycle_hours(self) -> float:
        return self.cycle_size * self.width / HOUR

    @property
    def is_firm(self) -> bool:
        """A fault must not be learnt as normal just because it has lasted."""
        found = self.found
        return found.health is not None and found.health < BACK_TO_NORMAL and (found.learnt_hours or 0) >= FIRM_AFTER

    @property
    def can_learn_more(self) -> bool:
        recent = self.recent
        return recent.relearn_at is not None and recent.since_normal >= recent.relearn_at and not self.is_firm

    def advance(self, steps: Steps) -> None:
        """Take in the next steps of its present life."""
        if len(steps):
            self._note(steps)
        if len(running := steps.running(self.found.stopped_below)):
            self._run(running)

    def close_cycles(self, all_of_it: bool = False) -> None:
        """Move the whole cycles among the waiting steps into its past."""
        recent, past = self.recent, self.past
        assert past
        first = len(recent.times) - recent.waiting
        times, values = whole_cycles(recent.times[first:], recent.values[first:], self.cycle_size)
        past.cycle_times = np.concatenate([past.cycle_times, times])
        past.cycle_values = np.concatenate([past.cycle_values, values])
        moved = slice(first, None if all_of_it else first + len(times) * self.cycle_size)
        _extend_trend(past, recent.times[moved], recent.healths[moved])
        recent.waiting -= len(times) * self.cycle_size

    def packed(self) -> bytes:
        recent = self.recent
        kept = slice(-max(health.LOOK_BACK, recent.waiting), None)
        cut = replace(recent, times=recent.times[kept], values=recent.values[kept], healths=recent.healths[kept])
        return cut.to_bytes()

    def _note(self, steps: Steps) -> None:
        rig, found, time = self.rig, self.found, int(steps.times[-1])
        found.missing = [role for role, absent in zip(rig.roles, np.isnan(steps.values[-1]), strict=True) if absent]
        found.is_stopped = found.stopped_below is not None and bool(steps.drives[-1] <= found.stopped_below)
        self.score.seen_time = time
        self.score.stale_time = time + max(STEPS_TO_STALE * self.width, SOONEST_STALE)

    def _run(self, running: Steps) -> None:
        recent, found, count = self.recent, self.found, len(running)
        recent.times = np.concatenate([recent.times, running.times])
        recent.values = np.concatenate([recent.values, running.values])
        recent.waiting, recent.since_normal = recent.waiting + count, recent.since_normal + count
        found.running_hours += count * self.width / HOUR
        healths = np.full(count, np.nan)
        if recent.normal is None:
            found.hours_to_learn = max((recent.relearn_at or 0) - recent.since_normal, 0) * self.width / HOUR
        else:
            heard = min(count + health.LOOK_BACK, recent.since_normal)
            values, rows = _spaced(recent.times[-heard:], recent.values[-heard:], self.width)
            judged = health.Normal.from_state(recent.normal).judge(values)
            if not np.isnan((healths := judged.score[rows[-count:]])[-1]):
                found.health, found.health_time = float(healths[-1]), int(running.times[-1])
                found.health_drivers = plain_drivers(judged.drivers(self.rig.roles))
        recent.healths = np.concatenate([recent.healths, healths])


def replayed(rig: Rig, basis: str, cycle_minutes: int, now: int, before: Track | None) -> Track:
    """Worked out afresh from the stored readings and the log."""
    width = rig.usual_width()
    until = rig.settled_until(width, now)
    lives = lives_of(rig.machine.entries.filter(withdrawn_at=None))
    lives = [life for life in lives[:-1] if until and life.end > until - TREND_SPAN] + lives[-1:]
    steps = read_history(rig, lives[0].start, until, width)
    level, drive = stop_level(rig, steps), "" if rig.drive is None else rig.roles[rig.drive]
    past, followed, nothing = Past(np.empty(0)), [], steps[:0]
    for life in lives:
        past.cycle_times, past.cycle_values = nothing.times, nothing.values.astype(np.float32)
        score = Score(machine=rig.machine, basis=basis, read_until=until, step=width)
        recent = Recent(nothing.times, nothing.values, nothing.drives)
        track = Track(rig, score, Findings(drive=drive, stopped_below=level), recent, cycle_minutes, past)
        firm = before.found.learnt_hours if before and before.is_firm and life is lives[-1] else None
        _follow(track, life, steps.between(life.start, life.end), round(firm * HOUR) if firm else LEARNING)
        track.close_cycles(all_of_it=life is not lives[-1])
        followed.append((life, past.cycle_times, past.cycle_values))
    track.lives, track.is_replayed = followed, True
    return track


def _follow(track: Track, life: Life, steps: Steps, learning: int) -> None:
    for part in _between_normals(life, steps):
        _learn(track, part.running(track.found.stopped_below), learning)
        track.advance(part)


def _between_normals(life: Life, steps: Steps) -> Iterator[Steps]:
    if life.normal_from > life.start:
        yield steps.between(EARLIEST, life.normal_from)
    yield steps.between(life.normal_from, life.end)


def _learn(track: Track, running: Steps, learning: int) -> None:
    """From the start of the running, and never from more than half of it, so that there is something to judge."""
    recent, found, count, width = track.recent, track.found, len(running), track.width
    wanted, needed = max(LEARNING // width, health.FEWEST_STEPS), round(GROWTH * health.FEWEST_STEPS)
    learnt = max(min(learning // width, count // 2), health.FEWEST_STEPS)
    recent.normal, recent.since_normal, recent.relearn_at = None, 0, max(needed, round(GROWTH * count))
    found.health, found.health_time, found.health_drivers, found.learnt_hours = None, None, [], None
    found.unlearnt, found.hours_to_learn = [], needed * width / HOUR
    if count < needed:
        recent.relearn_at = needed
        return
    try:
        normal = health.fit_normal(_spaced(running.times[:learnt], running.values[:learnt], width)[0])
    except Refusal:  # too little of it has values, and more running may put that right
        return
    recent.normal = normal.state()
    found.unlearnt = [role for role, centre in zip(track.rig.roles, normal.centre, strict=True) if np.isnan(centre)]
    found.learnt_hours, found.is_provisional, found.hours_to_learn = learnt * width / HOUR, learnt < wanted, None
    if not found.is_provisional:
        recent.relearn_at = None


def _spaced(times: np.ndarray, values: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """With an empty row at each stop or gap, so that a restart is not taken for a jump; and where each step went."""
    rows = np.cumsum(np.diff(times // width, prepend=times[0] // width).clip(0, 2))
    spaced = np.full((rows[-1] + 1, values.shape[1]), np.nan)
    spaced[rows] = values
    return spaced, rows


def _extend_trend(past: Past, times: np.ndarray, healths: np.ndarray) -> None:
    """Thinned as readings are, so that the worst moment of every stretch survives."""
    known = ~np.isnan(healths)
    trend = Readings.of(
        np.concatenate([past.health_times, times[known]]), np.concatenate([past.healths, healths[known]])
    )
    if len(trend):
        trend = trend[trend.times > trend.times[-1] - TREND_SPAN]
    if len(trend) > 3 * TREND_BUCKETS:
        trend = outline(trend, bucket_width(int(np.ptp(trend.times)), TREND_BUCKETS))
    past.health_times, past.healths = trend.times, trend.values


def plain_drivers(drivers: list[Driver]) -> list[dict[str, object]]:
    return [
        {"name": each.name, "share": float(each.share), "shift": None if each.shift is None else float(each.shift)}
        for each in drivers[:8]
    ]
