"""Setting up cameras, accepting them, and noticing when one dies."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from apps.alarms.alerts import clear_alert, open_keys, raise_alert
from apps.feeds.models import Outage
from apps.fire.models import CAMERA_SILENT_AFTER, Camera
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from apps.sites.tokens import digest, new_secret
from minesafety.refusal import Refusal

THRESHOLDS = (0.01, 0.99)


@transaction.atomic
def save_camera(camera: Camera, user: User | None, **changes: Any) -> Camera:
    """`changes` may hold zone, threshold, is_accepted and, for a new one, name."""
    if camera.pk is None:
        camera.name = changes.get("name", "").strip()
        if not 0 < len(camera.name) <= 100 or not camera.name.isprintable():
            raise Refusal("A camera's name has from 1 to 100 printable characters.")
        if camera.site.cameras.filter(name__iexact=camera.name).exists():
            raise Refusal(f"There is already a camera called “{camera.name}”.")
    elif changes.get("name", camera.name) != camera.name:
        raise Refusal("A camera keeps its name, because its edge process reports under it.")
    if "zone" in changes and changes["zone"].pk != camera.zone_id:
        # What was accepted is the detector's behaviour on one scene.
        camera.zone, camera.accepted_time, camera.accepted_by = changes["zone"], None, None
    camera.threshold = changes.get("threshold", camera.threshold)
    if camera.threshold is not None and not THRESHOLDS[0] <= camera.threshold <= THRESHOLDS[1]:
        raise Refusal("A camera's threshold is from 0.01 to 0.99, or empty for the detector's own.")
    if (accept := changes.get("is_accepted", camera.is_accepted)) != camera.is_accepted:
        camera.accepted_time, camera.accepted_by = (now_ms(), user) if accept else (None, None)
    # An edge process's call or a new token may have come since the row was read.
    camera.save(update_fields=["zone", "threshold", "accepted_time", "accepted_by"] if camera.pk else None)
    return camera


@transaction.atomic
def remove_camera(camera: Camera) -> None:
    clear_alert(camera.site, camera.alert_key, now_ms())
    camera.delete()


def find_camera(site: Site, name: str) -> Camera:
    if camera := name.isprintable() and site.cameras.filter(name__iexact=name.strip()).select_related("zone").first():
        return camera
    raise Refusal(f"{site} has no camera called “{name[:100]}”. Add it to a zone first.")


def renew_token(camera: Camera) -> str:
    """For its edge process, which stands where anyone can reach it. The token before stops working."""
    secret = new_secret()
    Camera.objects.filter(pk=camera.pk).update(token_digest=digest(secret))
    return secret


def revoke_token(camera: Camera) -> None:
    """A camera that has worked then raises an alert, as a dead one does."""
    Camera.objects.filter(pk=camera.pk).update(token_digest="")


def hear_from(camera: Camera, fault: str, now: int) -> None:
    if fault != camera.fault or abs(now - (camera.heard_time or 0)) > 10_000:  # most calls then write nothing
        Camera.objects.filter(pk=camera.pk).update(heard_time=now, fault=fault)


def watch_cameras() -> None:
    """A camera that has worked and no longer does is an alert of its own."""
    now = now_ms()
    if Outage.objects.filter(end_time__range=(now - CAMERA_SILENT_AFTER, now)).exists():
        return  # nobody was listening, and their edge processes have yet to call again
    cameras = Camera.objects.exclude(heard_time=None).select_related("site", "zone").defer("zone__calm_weeks")
    alerted = {site: open_keys(site, "fire") for site in {camera.site for camera in cameras}}
    for camera in cameras:
        if trouble := camera.trouble(now):
            title, url = f"The fire camera {camera} is dead", camera.zone.get_absolute_url()
            raise_alert(
                camera.site, camera.alert_key, title, kind="fire", level="warning", time=now, url=url, detail=trouble
            )
        elif camera.alert_key in alerted[camera.site]:
            clear_alert(camera.site, camera.alert_key, now)
