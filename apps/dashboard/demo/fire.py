"""The demo mine's fire zone: a belt drive where an idler ran hot, and a scripted camera. Every picture is drawn."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from apps.dashboard.demo.script import BY, HISTORY
from apps.datasets.datasets import get_or_create_dataset
from apps.fire import events
from apps.fire.cameras import hear_from, save_camera
from apps.fire.judging import judge_period
from apps.fire.models import Camera, Origin, Outcome, Zone
from apps.fire.zones import find_zone, save_zone
from apps.pictures.importing import new_picture
from apps.pictures.models import Picture
from apps.pictures.sets import TASK
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from minesafety.epoch import MINUTE
from minesafety.fusion.rule import VIDEO
from minesafety.fusion.scoring import Spell
from minesafety.images import inspect, to_jpeg

ZONE, CAMERA = "Main belt drive", "Belt drive (simulated)"
SENSORS = ["BELT-T", "BELT-SMOKE", "BELT-CO"]
WIDTH, HEIGHT = 640, 360


def load(site: Site, loaded_at: int) -> None:
    zone = find_zone(site, ZONE) or save_zone(Zone(site=site), None, ZONE, SENSORS)
    camera = zone.cameras.first() or save_camera(Camera(site=site), None, name=CAMERA, zone=zone)
    for event in judge_period(zone, loaded_at - HISTORY, loaded_at, lambda *_: None):
        if event.is_open:
            events.close(event, None, Outcome.FIRE, "Simulated: a seized idler charred the belt, and was replaced.")
    time = loaded_at - 4 * MINUTE
    seen = events.Seen("demo", camera, time, None, to_jpeg(_roadway(413)), [[0.62, *_box(413)]])
    events.record(site, zone, Spell(time, time + 5000, 0.7, {VIDEO: 0.7}), Origin.LIVE, [], seen)
    _pictures(site)
    feed(site)


def feed(site: Site) -> None:
    """Stands in for the camera's edge process."""
    for camera in site.cameras.filter(name=CAMERA):
        hear_from(camera, "", now_ms())


def _pictures(site: Site) -> None:
    """A few to try the box editor on, some of them still unlabelled."""
    dataset, _ = get_or_create_dataset("Drawn pictures (simulated)", TASK, site)
    pictures = []
    for number, across in enumerate(range(130, 560, 80), 1):
        name, jpeg = f"simulated-{number}.jpg", to_jpeg(_roadway(across))
        boxes = [_box(across)] if number % 2 else None
        pictures.append(new_picture(dataset, name, jpeg, inspect(jpeg, name), boxes, "", BY))
    Picture.objects.bulk_create(pictures, ignore_conflicts=True)


def _box(across: int) -> list[float]:
    return [across / WIDTH, 0.6, 0.07, 0.15]


def _roadway(across: int) -> np.ndarray:
    """Arches and a belt, with a glow, so many pixels across, that might be a flame or a cap lamp."""
    picture = Image.new("RGB", (WIDTH, HEIGHT), "#16181b")
    draw = ImageDraw.Draw(picture)
    for size in (330, 230, 160, 110, 75, 50):
        shade = 28 + size // 7
        draw.arc((320 - size, 190 - size * 0.6, 320 + size, 190 + size * 1.3), 175, 365, (shade,) * 3, size // 30 + 1)
    draw.polygon([(305, 205), (335, 205), (440, HEIGHT), (200, HEIGHT)], "#33373c")
    draw.ellipse((across - 19, 194, across + 19, 240), "#c8641a")
    draw.ellipse((across - 10, 208, across + 10, 234), "#ffe2a0")
    picture = picture.filter(ImageFilter.GaussianBlur(2.5))
    ImageDraw.Draw(picture).text((12, 10), "SIMULATED: picture and box are drawn", "white", font_size=18)
    return np.array(picture)
