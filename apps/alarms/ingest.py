"""Live readings: stored and evaluated in one transaction, with no worker or model involved."""

from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from apps.alarms.answers import carry_over
from apps.alarms.evaluation import FACTS, Difference, compare, record
from apps.alarms.models import Alarm, Revision
from apps.sensors import store
from apps.sensors.models import Sensor, Source
from apps.sensors.readings import Readings
from apps.sensors.register import add_sensors, new_sensor
from apps.sites.models import Site

SENSORS_PER_COMMIT = 40  # so that a large batch does not hold up other writers


def ingest(site: Site, readings_by_tag: Mapping[str, Readings]) -> None:
    """A tag that is not in the register is added to it, as a sensor of unknown kind."""
    tags = list(readings_by_tag)
    for start in range(0, len(tags), SENSORS_PER_COMMIT):
        _commit(site, {tag: readings_by_tag[tag].in_order() for tag in tags[start : start + SENSORS_PER_COMMIT]})


@transaction.atomic
def _commit(site: Site, readings_by_tag: Mapping[str, Readings]) -> None:
    lock(site)
    source, _ = site.sources.get_or_create(is_live=True, defaults={"name": "Live", "state": Source.State.VISIBLE})
    known = {sensor.tag: sensor for sensor in Sensor.with_staged.filter(site=site, tag__in=readings_by_tag)}
    if unknown := readings_by_tag.keys() - known.keys():
        known |= add_sensors(site, [new_sensor(site, tag) for tag in unknown])
    arrivals = {known[tag]: readings for tag, readings in readings_by_tag.items()}
    store.append(source, arrivals)
    in_alarm = set(Alarm.objects.current().open().filter(sensor__in=arrivals).values_list("sensor", flat=True))
    for sensor, readings in arrivals.items():
        first, last = int(readings.times[0]), int(readings.times[-1])
        is_newer = sensor.last_time is not None and first > sensor.last_time
        if not is_newer or sensor.pk in in_alarm or sensor.limits.are_reached_by(readings):
            settle(sensor, first, last)
        latest = store.survey_after(sensor, readings) if is_newer and sensor.last_step else store.survey(sensor)
        fed_from = first if sensor.fed_from is None else min(first, sensor.fed_from)
        Sensor.with_staged.filter(pk=sensor.pk).update(is_staged=False, fed_from=fed_from, **latest)


def lock(site: Site) -> None:
    """Within a transaction: wait for others who are changing the site's alarms. SQLite has done so already."""
    Site.objects.select_for_update(no_key=True).get(pk=site.pk)


def settle(sensor: Sensor, first: int, last: int) -> None:
    """Bring the register up to date with live readings, at once."""
    difference = compare(sensor, first, last)
    _extend_open_alarms(difference)
    revision = None
    if difference.outdated:
        revision = Revision.objects.create(site_id=sensor.site_id, reason="Live readings", published_at=timezone.now())
    record([difference], revision, is_historical=False)
    if revision:
        carry_over(revision, [sensor.pk])


def _extend_open_alarms(difference: Difference) -> None:
    """An open alarm that has only gone on, or ended, stays the same row."""
    for alarm in Alarm.objects.filter(pk__in=difference.outdated).open().order_by():
        for facts in difference.missing:
            now = dict(zip(FACTS, facts, strict=True))
            same = all(now[name] == getattr(alarm, name) for name in ("level", "basis", "start_time", "limit", "unit"))
            # One from an upload that a feed finds still going on is raised afresh, as a live alarm.
            gone_on = now["end_time"] > alarm.end_time and not alarm.is_historical
            if same and (gone_on or now["end_time"] == alarm.end_time):
                Alarm.objects.filter(pk=alarm.pk).update(**now)
                difference.missing.remove(facts)
                difference.outdated.remove(alarm.pk)
                break
