"""Live readings: stored and evaluated in one transaction, with no worker or model involved.

A batch costs a fixed number of statements. Only a sensor that may start, change or end an alarm adds its own.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Max, QuerySet

from apps.alarms.models import Alarm
from apps.alarms.roster import Roster, forget_roster, roster_of
from apps.alarms.settling import settle_each
from apps.sensors import register, store
from apps.sensors.models import Sensor, Source
from apps.sensors.readings import Readings, now_ms
from apps.sensors.store import Batch, Latest
from apps.sites.locks import lock
from apps.sites.models import Site
from minesafety.refusal import Refusal
from minesafety.statements import Statement

BUILT_IN = 0  # in place of a feed's id, for readings that the server makes itself
EVALUATED_PER_COMMIT = 12  # so that a mine-wide event does not hold up other writers
PUNCTUAL = 0.1  # what a sensor counts for, of those, if its readings are its newest: such sensors share their queries
NO_ROOM = "The site has as many sensors as it can hold, so this unknown tag is not added."


def ingest(site: Site, readings_by_tag: Mapping[str, Readings]) -> None:
    """A tag that is not in the register is added to it, as a sensor of unknown kind."""
    if left_out := ingest_batch(site, list(readings_by_tag), Batch.of(list(readings_by_tag.values())), BUILT_IN):
        raise Refusal(f"{min(left_out)}: {NO_ROOM}")


def ingest_batch(site: Site, tags: Sequence[str], batch: Batch, feed: int | None, unit: str = "") -> set[str]:
    """The batch's owners are positions in `tags`. Returns the unknown tags for which there was no room.

    With no `feed`, nothing watches the sensors for silence. Leave `unit` blank if it is each sensor's own.
    """
    left_out: set[str] = set()
    while len(batch):
        with transaction.atomic():
            lock(site)
            source = _live_source(site)
            latest, roster, rows = _find_sensors(site, tags)
            if (rows < 0).any():
                left_out = {tag for tag, row in zip(tags, rows, strict=True) if row < 0}
                batch = batch[rows[batch.owners] >= 0]
            if len(batch):
                batch = _store(source, latest, roster, rows, batch, feed, unit)
    store.fold_if_long(site.pk)
    return left_out


def _live_source(site: Site) -> Source:
    """Under the site's lock, so that only one is ever made."""
    if not (found := _live_sources.instances(site.pk)):
        forget_roster(site.pk)
        return site.sources.create(is_live=True, name="Live", state=Source.State.VISIBLE)
    found[0].site = site
    return found[0]


def _find_sensors(site: Site, tags: Sequence[str]) -> tuple[Latest, Roster, np.ndarray]:
    """All of the site's, and each tag's row among them, or -1."""
    latest = Latest.of(site.pk)
    roster = roster_of(site.pk, latest)
    rows = roster.find(tags)
    if len(unknown := np.flatnonzero(rows < 0)[: max(register.MOST_SENSORS - len(latest.ids), 0)]):
        register.add_sensors(site, [register.new_sensor(site, tags[index]) for index in unknown])
        return _find_sensors(site, tags)
    return latest, roster, rows


def _store(
    source: Source, latest: Latest, roster: Roster, rows: np.ndarray, batch: Batch, feed: int | None, unit: str
) -> Batch:
    """Returns the readings that are left for the next commit."""
    own_rows = rows[batch.owners[batch.starts]]
    latest, shown = latest[own_rows], roster.as_read(own_rows, batch, unit)
    may_raise, (is_open, meets_ended) = roster.may_raise(own_rows, shown), _alarms_met(source.site_id, latest, batch)
    is_due = may_raise | is_open | meets_ended
    is_punctual = is_due & ~(batch.readings.times[batch.starts] <= latest.columns["last_time"])
    is_kept = ~is_due | (np.cumsum(np.where(is_punctual, PUNCTUAL, is_due)) <= EVALUATED_PER_COMMIT)
    kept = batch.spread(is_kept)
    rest, batch, shown, latest = batch[~kept], batch[kept], shown[kept], latest[is_kept]
    if staged := latest.ids[latest.columns["is_staged"] == 1].tolist():
        Sensor.with_staged.filter(pk__in=staged).update(is_staged=False)
    store.append(source, Batch(batch.spread(latest.ids), batch.readings), unit)
    latest.advance(shown, feed, now_ms())
    times = batch.readings.times
    if due := np.stack([latest.ids, times[batch.starts], times[batch.lasts]], axis=1)[is_due[is_kept]].tolist():
        sensors = {sensor.pk: sensor for sensor in _sensors.instances(tuple(row[0] for row in due))}
        for sensor in sensors.values():
            sensor.site = source.site
        settle_each([(sensors[pk], first, last) for pk, first, last in due])
    return rest


def _alarms_met(site_id: int, latest: Latest, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """For each sensor: whether it has an open alarm, and whether one ended at or after its first reading."""
    firsts = batch.readings.times[batch.starts]
    is_open = np.isin(latest.ids, [pk for (pk,) in _in_alarm.rows(site_id)])
    if not (is_late := firsts <= latest.columns["last_time"]).any():
        return is_open, is_late
    ended = (
        Alarm.objects.current().order_by().filter(sensor__site=site_id, cleared_time__gte=int(firsts[is_late].min()))
    )
    ends = dict(ended.values_list("sensor").annotate(Max("cleared_time")))
    return is_open, np.array([ends.get(pk, -np.inf) for pk in latest.ids.tolist()]) >= firsts


@Statement
def _live_sources(site_id: int) -> QuerySet[Source]:
    return Source.objects.filter(site=site_id, is_live=True)


@Statement
def _sensors(ids: tuple[int, ...]) -> QuerySet[Sensor]:
    return Sensor.objects.filter(pk__in=ids).order_by()


@Statement
def _in_alarm(site_id: int) -> QuerySet[Alarm, Any]:
    return Alarm.objects.current().open().filter(site=site_id).order_by().values_list("sensor")
