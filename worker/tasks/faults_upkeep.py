"""The recurring refresh of every machine's scores. A machine with nothing new costs no reading and no model."""

import json
import logging
import math
import time
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from filelock import FileLock, Timeout

from apps.alarms.alerts import open_keys
from apps.equipment import alerts, memory
from apps.equipment.findings import Findings
from apps.equipment.memory import Past, Recent
from apps.equipment.models import Machine, Memory, Score
from apps.equipment.sets import active_versions, log_name
from apps.jobs.models import Job
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.readings import EARLIEST, LATEST, to_ms
from apps.sites.models import Site
from apps.training.models import ModelVersion
from minesafety.bulk import fetch_rows, insert_rows
from minesafety.epoch import DAY
from minesafety.refusal import Refusal
from worker.ml.faults import health
from worker.tasks.faults_health import Track, replayed
from worker.tasks.faults_risk import assess
from worker.tasks.faults_steps import Grid, Rig, fill, rigs_of

logger = logging.getLogger(__name__)
TURN_SECONDS = 3  # for replaying histories; then gas episodes get the lane, and the rest wait for the next turn
LONGEST_BACKLOG = DAY  # more than this is replayed, which streams it
MACHINES_A_COMMIT = 100
SCORE_COLUMNS = ["machine_id", "basis", "read_until", "step", "seen_time", "stale_time", "findings", "recent"]


def refresh_all(job: Job | None = None) -> None:
    for site in Site.objects.filter(pk__in=Machine.objects.filter(is_retired=False).values("site")):
        try:
            with suppress(Timeout), _lock(site).acquire(blocking=False):  # or a command is scoring it
                refresh_site(site, TURN_SECONDS)
        except Exception:  # one site's fault must not stop the others; its own scores go stale, and say so
            logger.exception("The machines of %s could not be scored", site.slug)


def refresh_site(site: Site, seconds: float = math.inf) -> int:
    """Score each machine that has something new, and return how many had."""
    with _lock(site):
        refresh = Refresh(site)
        advanced, outdated = refresh.advance()
        refresh.finish(advanced)
        deadline, count = time.monotonic() + seconds, len(advanced)
        for rig, before in outdated:
            refresh.finish([refresh.replay(rig, before)])
            count += 1
            if time.monotonic() > deadline:
                break
        return count


class Refresh:
    def __init__(self, site: Site) -> None:
        self.site, self.now = site, to_ms(timezone.now())
        self.rigs = rigs_of(site.machines.filter(is_retired=False).select_related("score"))
        versions = active_versions(site).values()
        # By the id of its data set, and by the name.
        self.versions = {key: one for one in versions for key in (one.dataset_id, str(one.dataset))}
        revised_at = site.revisions.aggregate(at=Max("published_at"))["at"]
        self.uploads = _uploads_by_sensor(revised_at, tuple(sensor for rig in self.rigs for sensor in rig.sensors))

    def advance(self) -> tuple[list[Track], list[tuple[Rig, Track | None]]]:
        """The machines that took in new steps, and those whose history must be replayed."""
        due, outdated = [], []
        for rig in self.rigs:
            score = getattr(rig.machine, "score", None)
            if score is None or score.basis != self._basis(rig):
                outdated.append((rig, score and self._resumed(rig, score)))
                continue
            until = rig.settled_until(score.step, self.now)
            if rig.machine.failed_time is not None or until is None or until <= (score.read_until or 0):
                continue
            if (track := self._resumed(rig, score)) and until - (score.read_until or 0) <= LONGEST_BACKLOG:
                due.append((track, Grid(rig, score.read_until, until, score.step)))
            else:
                outdated.append((rig, track))
        fill(grid for _, grid in due)
        for track, grid in due:
            track.advance(grid.steps())
            track.score.read_until = grid.end
        advanced = [track for track, _ in due]
        _close_cycles([track for track in advanced if track.recent.waiting >= track.cycle_size])
        return advanced, outdated + [(track.rig, track) for track in advanced if track.can_learn_more]

    def replay(self, rig: Rig, before: Track | None) -> Track:
        try:
            return replayed(rig, self._basis(rig), self._cycle_minutes(rig), self.now, before)
        except Exception as error:  # it is tried again with its next readings
            logger.exception("%s could not be scored", rig.machine)
            width = rig.usual_width()
            score = Score(machine=rig.machine, basis=self._basis(rig), step=width)
            score.read_until = rig.settled_until(width, self.now)
            reason = str(error) if isinstance(error, Refusal) else "The server's log has the cause."
            return Track(rig, score, Findings(error=reason), Recent(*np.empty((3, 0))), 60)

    def finish(self, tracks: list[Track]) -> None:
        by_version = defaultdict(list)
        for track in tracks:
            if track.past and (version := self._version(track.rig)):
                by_version[version].append(track)
        for version, own in by_version.items():
            assess(version, own)
        for start in range(0, len(tracks), MACHINES_A_COMMIT):
            self._save(tracks[start : start + MACHINES_A_COMMIT])

    def _save(self, tracks: list[Track]) -> None:
        for track in tracks:
            if track.rig.machine.failed_time is not None:
                track.found = Findings()
            if track.past and track.found.model_time is None and not track.found.error:
                track.past.drop_cycles()
            track.score.findings, track.score.recent = track.found.to_json(), track.packed()
        pasts = [(track.rig.machine.pk, track.past.to_bytes()) for track in tracks if track.past]
        with transaction.atomic():
            # Scores from before a repair that was logged meanwhile must not come back.
            locked = Machine.objects.select_for_update().filter(pk__in=[track.rig.machine.pk for track in tracks])
            changes = dict(locked.order_by("pk").values_list("pk", "changes"))
            valid = [track for track in tracks if changes.get(track.rig.machine.pk) == track.rig.machine.changes]
            _overwrite(Score, SCORE_COLUMNS, [attrgetter(*SCORE_COLUMNS)(track.score) for track in valid])
            _overwrite(Memory, ["machine_id", "archive"], pasts)
            opened = open_keys(self.site, alerts.KIND)
            for track in valid:
                machine, score = track.rig.machine, track.score
                if machine.failed_time is None and score.seen_time and self.now < (score.stale_time or 0):
                    alerts.update(machine, track.found, score.seen_time, opened)

    def _version(self, rig: Rig) -> ModelVersion | None:
        return self.versions.get(rig.machine.dataset_id or log_name(rig.machine.kind))

    def _cycle_minutes(self, rig: Rig) -> int:
        version = self._version(rig)
        return rig.machine.cycle_minutes if version and version.details.get("unit") != "hours" else 60

    def _basis(self, rig: Rig) -> str:
        sensors = [(one.unit, one.first_time, self.uploads.get(one.pk)) for one in rig.sensors]
        return json.dumps(
            [memory.FORMAT, health.FORMAT, rig.machine.changes, getattr(self._version(rig), "pk", None), sensors]
        )

    def _resumed(self, rig: Rig, score: Score) -> Track | None:
        recent = Recent.from_bytes(score.recent)
        if recent is None or recent.values.ndim != 2:  # damaged, or its replay failed
            return None
        return Track(rig, score, Findings.from_json(score.findings), recent, self._cycle_minutes(rig))


def _overwrite(model: type[Score | Memory], columns: list[str], rows: list[tuple[Any, ...]]) -> None:
    """Each row begins with its machine's id."""
    if rows:
        model.objects.filter(machine__in=[row[0] for row in rows]).delete()
        insert_rows(model, columns, rows)


def _close_cycles(tracks: list[Track]) -> None:
    rows = Memory.objects.filter(machine__in=[track.rig.machine.pk for track in tracks])
    archives = dict(fetch_rows(rows.values_list("machine", "archive")))
    for track in tracks:
        track.past = Past.from_bytes(archives.get(track.rig.machine.pk, b""))
        if track.past:
            track.close_cycles()
        else:
            track.score.basis = ""  # so that it is replayed


@lru_cache(maxsize=32)
def _uploads_by_sensor(revised_at: datetime | None, sensors: tuple[Sensor, ...]) -> dict[int, list[int]]:
    """The imports that hold each sensor's readings, which change only with a revision."""
    found = defaultdict(list)
    chunks = store.PUBLISHED.chunks_of(sensors, EARLIEST, LATEST).filter(source__is_live=False)
    for sensor_id, source_id in sorted(chunks.values_list("sensor", "source").distinct()):
        found[sensor_id].append(source_id)
    return found


def _lock(site: Site) -> FileLock:
    return FileLock(settings.HOME / "locks" / f"machines-{site.pk}.lock", is_singleton=True)
