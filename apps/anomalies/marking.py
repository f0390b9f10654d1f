"""Episodes that an engineer adds, adjusts or removes by hand."""

from typing import Any

from django.db import transaction
from django.db.models import F

from apps.alarms.models import Alarm
from apps.anomalies.labels import claim
from apps.anomalies.models import Episode, Origin
from apps.anomalies.points import packed, sketch
from apps.anomalies.searches import search_again
from apps.anomalies.sets import mark_changed, own_set
from apps.anomalies.traces import peak_of, read_with_held, shown_points
from apps.sensors.models import Sensor
from minesafety.epoch import DAY
from minesafety.refusal import Refusal

LONGEST_DAYS = 7


@transaction.atomic
def add_episode(sensor: Sensor, start: int, end: int, fields: dict[str, Any] | None = None) -> Episode:
    """`fields` are those of `sensor_fields`, for a caller that has them already."""
    fields = fields or sensor_fields(sensor, start, end)
    _refuse_overlap(sensor, fields)
    episode = Episode.objects.create(dataset=own_set(sensor.site), sensor=sensor, origin=Origin.DRAWN, **fields)
    search_again(sensor.site, start, end)  # for its margins and what the neighbours saw
    return episode


def episode_for(alarm: Alarm) -> Episode:
    """The highest within it. A warning that stayed under its sensor's threshold gets one now."""
    within = Episode.objects.filter(sensor=alarm.sensor).current().during(alarm.start_time, alarm.end_time)
    found = within.order_by(F("peak").desc(nulls_first=True)).first()
    return found or add_episode(alarm.sensor, alarm.start_time, alarm.end_time)


@transaction.atomic
def add_part(whole: Episode, start: int, end: int) -> Episode:
    """Another episode on an imported curve."""
    if whole.sensor_id:
        raise Refusal("That episode is a sensor's. Name the sensor instead.")
    name = f"{whole.name} from {start / 1000:.15g}"
    fields = packed(*whole.all_points) | _curve_fields(whole, start, end)
    mark_changed(whole.dataset)
    return Episode.objects.create(
        dataset=whole.dataset, name=name, origin=Origin.DRAWN, is_dated=whole.is_dated, **fields
    )


@transaction.atomic
def adjust_episode(episode: Episode, stamp: int, start: int, end: int) -> None:
    claim(episode.dataset, {episode.pk: stamp})
    if sensor := episode.sensor:
        fields = sensor_fields(sensor, start, end) | {"origin": Origin.DRAWN, "evidence": {}}
        _refuse_overlap(sensor, fields, but=episode.pk)
        search_again(sensor.site, min(start, episode.start_time), max(end, episode.end_time))
    else:
        fields = _curve_fields(episode, start, end)
        mark_changed(episode.dataset)
    Episode.objects.filter(pk=episode.pk).update(**fields, stamp=stamp + 1)


@transaction.atomic
def remove_episode(episode: Episode, stamp: int) -> None:
    """Readings over the threshold will be cut again, so removing an episode hides nothing."""
    if claim(episode.dataset, {episode.pk: stamp})[0].label:
        raise Refusal("This episode has a label. Undo that first.")
    if episode.origin in (Origin.THRESHOLD, Origin.STUCK):
        raise Refusal("This episode was found in the readings, and would be found again. Label it normal instead.")
    if episode.sensor:
        search_again(episode.sensor.site, episode.start_time, episode.end_time)
    mark_changed(episode.dataset)
    episode.delete()


def sensor_fields(sensor: Sensor, start: int, end: int) -> dict[str, Any]:
    """An episode's fields, drawn in to the first and last reading."""
    if sensor.kind != "methane":
        raise Refusal(f"Episodes are marked on methane sensors, and {sensor.tag} is not one.")
    if not 0 <= end - start <= LONGEST_DAYS * DAY:
        raise Refusal(f"An episode ends after it starts, and lasts at most {LONGEST_DAYS} days.")
    readings = read_with_held(sensor, start, end + 1)
    times, values = shown_points(sensor, readings)
    if not (inside := times * 1000 > start - 0.5).any():
        raise Refusal(f"{sensor.tag} has no readings in that period.")
    first, last = (round(1000 * time) for time in times[inside][[0, -1]])
    return {
        "start_time": first,
        "end_time": last,
        "peak": peak_of(readings, first, last),
        **packed(times[inside], values[inside]),
    }


def _curve_fields(episode: Episode, start: int, end: int) -> dict[str, Any]:
    times, values = episode.all_points
    inside = (times * 1000 >= start) & (times * 1000 <= end)
    if not inside.any():
        raise Refusal("The curve has no readings there.")
    first, last = (round(1000 * time) for time in times[inside][[0, -1]])
    return {
        "start_time": first,
        "end_time": last,
        "peak": values[inside].max(),
        "sketch": sketch(times[inside], values[inside]),
    }


def _refuse_overlap(sensor: Sensor, fields: dict[str, Any], but: int = 0) -> None:
    others = Episode.objects.all().current().filter(sensor=sensor).exclude(pk=but)
    if others.during(fields["start_time"], fields["end_time"]).exists():
        raise Refusal(f"That overlaps another episode of {sensor.tag}. Open that one and adjust it.")
