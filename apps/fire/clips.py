"""Uploaded pictures and videos. A worker looks through each: `worker.tasks.fire_clips`."""

import uuid
from collections.abc import Sequence
from pathlib import PureWindowsPath

from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction

from apps.fire.cameras import find_camera
from apps.fire.models import Clip
from apps.jobs.queue import enqueue
from apps.sensors.readings import CLOCK_ERROR, now_ms, to_ms
from apps.sites.models import Site
from minesafety import images
from minesafety.refusal import Refusal

SCAN_JOB = "worker.tasks.fire_clips.scan"
MOST_FILES, MOST_BYTES = 50, 2 * 2**30


def receive(site: Site, user: User | None, files: Sequence[File], camera: str = "", taken: str = "") -> list[Clip]:
    """All are taken, or none. With a camera and a time, the zone's readings of that time are weighed too."""
    if not 0 < len(files) <= MOST_FILES or sum(file.size for file in files) > MOST_BYTES:
        raise Refusal(f"Choose from 1 to {MOST_FILES} pictures or videos, of up to {MOST_BYTES // 2**30} GB in all.")
    about = {"camera": find_camera(site, camera) if camera else None, "uploaded_time": now_ms()}
    if (taken_time := to_ms(site.parse_time(taken)) if taken else None) and taken_time > now_ms() + CLOCK_ERROR:
        raise Refusal(f"{taken} is in the future. Give the time at which it was recorded, in mine time.")
    names = ["".join(filter(str.isprintable, PureWindowsPath(file.name or "").name))[-200:] for file in files]
    clips = [
        Clip(site=site, name=name, is_video=_is_video(file, name), taken_time=taken_time, **about)
        for file, name in zip(files, names, strict=True)
    ]
    for clip, file in zip(clips, files, strict=True):
        clip.file.save(uuid.uuid4().hex, file, save=False)
    with transaction.atomic():
        for clip in clips:
            clip.save()
            title, url = f"Look for flames in {clip.name}", clip.get_absolute_url()
            clip.job = enqueue(site, SCAN_JOB, title, {"pk": clip.pk}, user=user, url=url)
            clip.save(update_fields=["job"])
    return clips


def _is_video(file: File, name: str) -> bool:
    """Refuses what is neither."""
    from minesafety import videos  # FFmpeg is slow to load

    is_video = name.lower().endswith(videos.VIDEO_SUFFIXES)
    if is_video:
        with videos.open_video(file.file, name) as video:  # type: ignore[arg-type]
            if next(videos.timed_frames(video), None) is None:
                raise Refusal(f"{name} holds no frames.")
    else:
        images.inspect(file.read(images.MOST_BYTES + 1), name)
    file.seek(0)
    return is_video
