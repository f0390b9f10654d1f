"""Looking through an uploaded picture or video."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np
from django.db import transaction

from apps.fire import events
from apps.fire.judging import judgment_of
from apps.fire.models import Clip, Origin
from apps.jobs.models import Job
from minesafety import images, videos
from minesafety.epoch import HOUR, SECOND
from minesafety.fusion.evidence import Evidence
from minesafety.fusion.flames import Flames
from minesafety.fusion.rule import VIDEO, Rule
from minesafety.fusion.scoring import Judgment, Spell, Watch
from worker.tasks.fire_detection import detector_for

BETWEEN_FRAMES = 100  # ms: ten frames a second are plenty to judge persistence
LULL = 2 * SECOND  # which ends a stretch of flames


class Readings:
    """What the zone's sensors said while the clip was being recorded."""

    def __init__(self, clip: Clip) -> None:
        self.zone = clip.camera.zone if clip.camera and clip.taken_time is not None else None
        self.judgment: Judgment | None = None
        self.until = 0

    def at(self, time: int) -> dict[str, Evidence]:
        if self.zone and time > self.until:
            self.until = time + HOUR
            self.judgment = judgment_of(self.zone, time, self.until)
        if self.judgment is None:
            return {}
        tick = int(np.searchsorted(self.judgment.times, time))
        return {source: said.at(tick) for source, said in self.judgment.evidence.items()}


def scan(job: Job, pk: int) -> dict[str, Any]:
    clip = Clip.objects.select_related("site", "camera__zone").get(pk=pk)
    if clip.frames is None:
        with clip.file.open("rb") as file:
            _scan(job, clip, file)
    clip.file.delete()
    return {"frames": clip.frames, "event": clip.event_id}


def _scan(job: Job, clip: Clip, file: IO[bytes]) -> None:
    (detector, version), camera = detector_for(clip.site), clip.camera
    zone, began = camera.zone if camera else None, clip.start_time
    rule = zone.fusion_rule if zone else Rule()
    flames = Flames((camera and camera.threshold) or detector.threshold, rule)
    watch, readings = Watch(rule), Readings(clip)
    whole: Spell | None = None
    best: tuple[int, np.ndarray, np.ndarray] | None = None
    stretches: list[list[int]] = []
    clip.frames = 0
    for elapsed, pixels in _frames(job, clip, file):
        clip.frames += 1
        boxes = flames.boxes_in(elapsed, pixels, detector)
        seen = flames.in_frame(elapsed, boxes) if clip.is_video else flames.in_picture(boxes)
        spell = watch.step(began + elapsed, readings.at(began + elapsed) | {VIDEO: seen})
        if spell and seen.strength[0]:
            whole = spell.joined(whole or spell)
            if best is None or boxes[0, 0] > best[2][0, 0]:
                best = began + elapsed, pixels, boxes
            if not stretches or elapsed - stretches[-1][1] > LULL:
                stretches.append([elapsed, elapsed])
            stretches[-1][1] = elapsed
    clip.stretches = [[first / SECOND, last / SECOND] for first, last in stretches]
    with transaction.atomic():
        if whole and best:
            still = images.to_jpeg(best[1]), best[2].astype(float).round(4).tolist()
            sighting = events.Seen(f"clip:{clip.pk}", camera, best[0], version, *still)
            place = f"{zone}, in {clip.name}" if zone else clip.name
            if clip.taken_time is None:  # or a flame late in a long video would raise an alert dated in the future
                whole = replace(whole, start=began, last=began)
            clip.event = events.record(clip.site, zone, whole, Origin.UPLOAD, [], sighting, place)
        clip.save(update_fields=["frames", "stretches", "event"])


def _frames(job: Job, clip: Clip, file: IO[bytes]) -> Iterator[tuple[int, np.ndarray]]:
    if not clip.is_video:
        yield 0, images.decode(file.read(), clip.name, videos.LONGEST_SIDE)
        return
    with videos.open_video(file, clip.name) as video:
        due = 0
        for elapsed, frame in videos.timed_frames(video):
            if elapsed >= due:
                job.report(1000 * elapsed / video.duration if video.duration else 0, f"At {elapsed // SECOND} s")
                due = (elapsed // BETWEEN_FRAMES + 1) * BETWEEN_FRAMES
                yield elapsed, videos.pixels_of(frame)
