"""The demo mine's machines. Every reading, recording, photo and failure is simulated.

What happens is a function of time alone, so that a feed can carry on where the history stopped.
"""

from collections.abc import Iterator
from functools import cache
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from django.core.files.base import ContentFile

from apps.alarms.ingest import ingest
from apps.equipment import sound
from apps.equipment.attachments import attach
from apps.equipment.log import log_event
from apps.equipment.models import TASK, Machine
from apps.equipment.register import find_machine, save_machine
from apps.equipment.sets import log_set
from apps.jobs.models import Job, State
from apps.sensors.readings import Readings, now_ms, to_ms
from apps.sensors.register import add_sensors, new_sensor
from apps.sites.models import Site
from apps.training.runs import start_run
from minesafety import images
from minesafety.epoch import DAY, HOUR, MINUTE

if TYPE_CHECKING:
    from worker.ml.faults.simulator import Life

LOAD_JOB = f"{__name__}.load"
BY = "Simulation"
STEP, HISTORY = 5 * MINUTE, 10 * DAY  # of the machines that have no failures
LOGGED_LIVES, REPAIR_HOURS = 14, 4
SOUND_EVERY, PHOTO_EVERY = 24, 48  # hours

# Name: place, the start of its tags, and the hours that its present life has left when the demo opens.
FANS = {"Main fan": ("Upcast shaft", "FAN1", 22), "Booster fan": ("North return", "FAN2", 150)}
FAN_SENSORS = {  # role: the end of its tag, and its kind
    "current": ("AMP", "current"),
    "air flow": ("FLOW", "other"),
    "vibration": ("VIB", "vibration"),
    "bearing temperature": ("BRG", "temperature"),
    "winding temperature": ("WDG", "temperature"),
    "pressure": ("PRS", "pressure"),
}
# Name: kind, place, the start of its tags, the hours of the day between which it runs, its amps, and its wear.
OTHERS = {
    "Dewatering pump": ("pump", "Pit bottom", "PUMP", (0, 24), 85, 1.0),
    "Trunk conveyor": ("conveyor", "Main drift", "BELT", (0.5, 23.5), 140, 0.0),
    "Longwall shearer": ("shearer", "Longwall", "SHR", (0.5, 15.5), 190, 0.0),
    "Inspection robot": ("robot", "Main drift", "BOT", (4, 20), 12, 0.0),
}
OTHER_SENSORS = {role: FAN_SENSORS[role] for role in ("current", "vibration")}


def load(job: Job) -> dict[str, Any]:
    site = Site.objects.get(jobs=job, is_simulated=True)
    loaded_at = to_ms(job.created_at) // HOUR * HOUR
    for name, (place, prefix, _) in FANS.items():
        _register(site, name, "fan", place, prefix, FAN_SENSORS)
    for name, (kind, place, prefix, *_) in OTHERS.items():
        _register(site, name, kind, place, prefix, OTHER_SENSORS)
    job.report(0.1, "Simulating failures and repairs")
    _catch_up(site, loaded_at)
    if not site.runs.filter(task=TASK).exists():
        start_run(site, TASK, job.created_by, dataset=log_set(site, "fan"), model="trees")
    return {"loaded_at": loaded_at}


def feed(job: Job) -> None:
    """A recurring job, which stands in for the plant's monitoring system and its fitters."""
    for done in Job.objects.filter(function=LOAD_JOB, state=State.DONE, site__is_simulated=True).select_related("site"):
        if done.site and done.result:
            _catch_up(done.site, done.result["loaded_at"])


def _register(site: Site, name: str, kind: str, place: str, prefix: str, roles: dict[str, tuple[str, str]]) -> None:
    from worker.ml.faults.simulator import CHANNELS

    tags = {role: f"{prefix}-{ending}" for role, (ending, _) in roles.items()}
    add_sensors(
        site, [new_sensor(site, tags[role], f"{name} {role}", roles[role][1], CHANNELS[role]) for role in roles]
    )
    links = [(tag, role) for role, tag in tags.items()]
    save_machine(site, find_machine(site, name), links, name=name, kind=kind, place=place)


def _catch_up(site: Site, loaded_at: int) -> None:
    now = now_ms()
    newest = dict(site.sensors.filter(tag__endswith="-AMP").values_list("tag", "last_time"))
    for number, (name, (_, prefix, hours_left)) in enumerate(FANS.items()):
        if now >= (since := newest.get(f"{prefix}-AMP") or 0) + HOUR and (fan := find_machine(site, name)):
            schedule = _schedule(number, loaded_at + hours_left * HOUR, now)
            lived = [_live(fan, life, start, since, now) for start, life in schedule]
            # In one batch: between the lives of its history, the watchdog would find its sensors silent.
            _send(site, prefix, FAN_SENSORS, *map(np.concatenate, zip(*lived, strict=True)))
    for number, (_, _, prefix, hours, amps, wear) in enumerate(OTHERS.values()):
        first = max((newest.get(f"{prefix}-AMP") or 0) + STEP, (now - HISTORY) // STEP * STEP)
        if len(times := np.arange(first, now + 1, STEP)):
            values = _plain_running(times, loaded_at, number, hours, amps, wear)
            _send(site, prefix, OTHER_SENSORS, times, values)


@cache
def _lives(number: int) -> "list[Life]":
    from worker.ml.faults.simulator import simulate

    return simulate(60, seed=number + 1)


def _schedule(number: int, next_failure: int, now: int) -> "Iterator[tuple[int, Life]]":
    """Each life of one fan that has begun, with its start."""
    lives = _lives(number)
    start = next_failure - HOUR * (sum(len(life) + REPAIR_HOURS for life in lives[: LOGGED_LIVES + 1]) - REPAIR_HOURS)
    for life in cycle(lives):
        if start > now:
            return
        yield start, life
        start += (len(life) + REPAIR_HOURS) * HOUR


def _live(fan: Machine, life: "Life", start: int, since: int, now: int) -> tuple[np.ndarray, np.ndarray]:
    """Logs all of one life, and of the repair after it, that lies after `since`. Gives its times and readings."""
    from worker.ml.faults.simulator import RATE

    times = start + HOUR * np.arange(len(life) + REPAIR_HOURS)
    if not len(steps := np.flatnonzero((times > since) & (times <= now))):
        return times[steps], life.signals[steps]
    if steps[0] == 0:
        log_event(fan, BY, "repair", start, note="Overhauled")
    if len(life) in steps:
        log_event(fan, BY, "failure", int(times[len(life)]), life.fault)
    attached = set(fan.attachments.filter(time__gte=start).values_list("time", flat=True))
    for step in steps[(steps < len(life)) & (steps % SOUND_EVERY == 5)].tolist():
        files = {"simulated.wav": sound.to_wav(life.sound(step), RATE)}
        files |= {"simulated.jpg": images.to_jpeg(life.picture(step), 95)} if step % PHOTO_EVERY == 5 else {}
        for name, content in files.items() if times[step] not in attached else ():
            attach(fan, BY, ContentFile(content, name), int(times[step]), "Simulated")
    stopped = np.tile([0, 0, 0, 25, 25, 0], (REPAIR_HOURS, 1))
    return times[steps], np.r_[life.signals, stopped][steps]


def _plain_running(
    times: np.ndarray, loaded_at: int, number: int, hours: tuple[float, float], amps: float, wear: float
) -> np.ndarray:
    """Current and vibration. Wear sets in three days before the demo opens, and levels off."""
    draws = np.random.default_rng(number).normal(size=(10_007, 3))
    load, *noise = draws[times // STEP % len(draws)].T
    worn = wear * np.clip((times - loaded_at) / (3 * DAY) + 1, 0, 1.5) ** 2
    current, vibration = amps * (1 + 0.04 * load + 0.01 * noise[0]), 2.2 + 0.08 * load + 0.1 * noise[1] + 0.5 * worn
    is_running = (times % DAY >= hours[0] * HOUR) & (times % DAY < hours[1] * HOUR)
    return np.column_stack([current, vibration]) * is_running[:, None]


def _send(site: Site, prefix: str, roles: dict[str, tuple[str, str]], times: np.ndarray, values: np.ndarray) -> None:
    columns = zip(roles.values(), values.round(2).T, strict=True)
    ingest(site, {f"{prefix}-{ending}": Readings.of(times, column) for (ending, _), column in columns})
