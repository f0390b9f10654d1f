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
from apps.sensors.register import new_sensor
from apps.sites.models import Site


@transaction.atomic
def ingest(site: Site, readings_by_tag: Mapping[str, Readings]) -> None:
    """A tag that is not in the register is added to it, as a sensor of unknown kind."""
    lock(site)
    source, _ = site.sources.get_or_create(is_live=True, defaults={"name": "Live", "state": Source.State.VISIBLE})
    known = {sensor.tag: sensor for sensor in Sensor.with_staged.filter(site=site, tag__in=readings_by_tag)}
    for tag, readings in readings_by_tag.items():
        sensor = known.get(tag) or new_sensor(site, tag)
        first, last = int(readings.times.min()), int(readings.times.max())
        sensor.is_staged = False
        sensor.fed_from = first if sensor.fed_from is None else min(first, sensor.fed_from)
        sensor.save(update_fields=["is_staged", "fed_from"] if sensor.pk else None)
        store.append(source, sensor, readings)
        settle(sensor, first, last)


def lock(site: Site) -> None:
    """Within a transaction: wait for others who are changing the site's alarms. SQLite has done so already."""
    Site.objects.select_for_update(no_key=True).get(pk=site.pk)


def settle(sensor: Sensor, first: int, last: int) -> None:
    """Bring the register and the sensor's latest value up to date with live readings, at once."""
    difference = compare(sensor, first, last)
    _extend_open_alarms(difference)
    revision = None
    if difference.outdated:
        revision = Revision.objects.create(site_id=sensor.site_id, reason="Live readings", published_at=timezone.now())
    record(difference, revision, is_historical=False)
    if revision:
        carry_over(revision)
    Sensor.objects.filter(pk=sensor.pk).update(**store.survey(sensor))


def _extend_open_alarms(difference: Difference) -> None:
    """An open alarm that has only gone on, or ended, stays the same row."""
    for alarm in Alarm.objects.filter(pk__in=difference.outdated).open():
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
