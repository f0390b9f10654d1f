"""How each zone stands, for the fire pages, the home page and the wall."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch

from apps.feeds.delays import Delays, feed_delays
from apps.fire.inputs import unfit
from apps.fire.models import Camera, FireEvent, Zone
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.readings import Quality, now_ms
from apps.sites.models import Site
from minesafety.epoch import MINUTE
from minesafety.fusion.baseline import LEARNING_MINUTES

ORDER = ("alarm", "warning", "attention", "advisory", "")
JUDGED_WITHIN = 90_000  # ms


@dataclass(frozen=True)
class Row:
    title: str
    state: str
    level: str
    time: int | None
    url: str


def sensor_trouble(sensor: Sensor, now: int, delays: Delays) -> str:
    if reason := unfit(sensor):
        return reason
    if sensor.last_time is None:
        return "No readings"
    if now - sensor.last_time > store.latest_holds_for(sensor) + delays[sensor.fed_by]:
        return "Silent"
    return {Quality.BAD: "Faulty", Quality.CALIBRATION: "Calibrating"}.get(Quality(sensor.last_quality or 0), "")


def summary(site: Site) -> list[Row]:
    """A row for each zone, and for each open event outside the zones. Worst first."""
    # As lists, since making a query set for each zone would take longer than the queries.
    inputs = Prefetch("sensors", to_attr="sensor_list"), Prefetch("cameras", to_attr="camera_list")
    zones: list[Any] = list(site.fire_zones.defer("progress", "calm_weeks", "matrices").prefetch_related(*inputs))
    opened: dict[int | None, list[FireEvent]] = {}
    for event in site.fire_events.filter(closed_time=None):
        opened.setdefault(event.zone_id, []).append(event)
    now, delays = now_ms(), feed_delays(site) if zones else {}
    rows = [_zone_row(zone, zone.sensor_list, zone.camera_list, opened.get(zone.pk, []), now, delays) for zone in zones]
    rows += [_event_row(event.place, event, []) for event in opened.get(None, [])]
    return sorted(rows, key=lambda row: ORDER.index(row.level))


def zone_row(zone: Zone, opened: list[FireEvent], now: int, delays: Delays) -> Row:
    return _zone_row(zone, list(zone.sensors.all()), list(zone.cameras.all()), opened, now, delays)


def _zone_row(
    zone: Zone, sensors: list[Sensor], cameras: list[Camera], opened: list[FireEvent], now: int, delays: Delays
) -> Row:
    dead = [sensor.tag for sensor in sensors if sensor_trouble(sensor, now, delays)]
    dead += [camera.name for camera in cameras if camera.trouble(now)]
    worst = min(opened, key=lambda event: ORDER.index(event.level), default=None)
    if worst and worst.level != "advisory":
        return _event_row(zone.name, worst, dead)
    times = [*(sensor.last_time for sensor in sensors), *(camera.heard_time for camera in cameras)]
    newest, url = max(filter(None, times), default=None), zone.get_absolute_url()
    past = f"{len(opened)} past event{'s' * (len(opened) > 1)} to review" if opened else ""
    if len(dead) == len(times):
        doubt = "Not watched: no input is live" if times else "Not watched: it has no inputs"
    elif sensors and abs(now - (zone.judged_time or zone.changed_time)) > JUDGED_WITHIN:
        doubt = "Its sensors are not being judged"
    elif dead:
        doubt = f"Dead: {', '.join(dead)}"
    else:
        doubt = "Learning its sensors' usual levels" if any(map(_is_learning, sensors)) else ""
    level = "attention" if doubt else "advisory" if past else ""
    return Row(zone.name, " · ".join(filter(None, [doubt, past])) or "No signs of fire", level, newest, url)


def _is_learning(sensor: Sensor) -> bool:
    return (sensor.last_time or 0) - (sensor.first_time or 0) < LEARNING_MINUTES * MINUTE


def _event_row(title: str, event: FireEvent, dead: list[str]) -> Row:
    state = event.state + (f" · dead: {', '.join(dead)}" if dead else "")
    return Row(title, state, event.level, event.start_time, event.get_absolute_url())
