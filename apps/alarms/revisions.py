"""All-or-nothing changes to a site's history: imports, withdrawals and re-evaluations.

Chunks, new sensors and alarms are written unseen, in short commits. One more short commit publishes them, and makes
the changes to sensors that they were judged by.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone
from filelock import FileLock, Timeout

from apps.alarms.answers import carry_over
from apps.alarms.evaluation import ROWS_PER_COMMIT, Difference, compare, record
from apps.alarms.models import Alarm, Revision
from apps.alarms.pairs import compare_pairs
from apps.alarms.settling import settle_afresh
from apps.sensors import register, store
from apps.sensors.kinds import UNKNOWN
from apps.sensors.limits import FALLS
from apps.sensors.models import Sensor, Source
from apps.sensors.readings import EARLIEST, LATEST, Readings, now_ms
from apps.sensors.store.overlaps import Overlaps
from apps.sites.locks import lock
from apps.sites.models import Site

Progress = Callable[[float, str], None]
SENSORS_AT_ONCE = 100


class Dating(NamedTuple):
    """Of the limits that a revision changes. `register.changed` explains `since`."""

    since: int | None = None
    reason: str = ""
    by: str | None = None


NOW = Dating()


class Draft:
    def __init__(self, row: Revision) -> None:
        self.row = row
        self.overlaps = Overlaps()  # known once it is published
        self.on_publish: list[Callable[[], None]] = []  # run within the publishing commit
        self.dating = NOW
        self.relimited: list[Sensor] = []  # those with readings whose limits it changed, known once it is published
        self._now = now_ms()
        self._view = store.View()
        self._writer = store.Writer()
        self._added: list[Source] = []
        self._spans: dict[int, tuple[int, int]] = {}  # by sensor: the first and last time to evaluate
        self._whole: set[int] = set()
        self._changes: dict[str, dict[str, Any]] = {}  # by tag: the fields to set
        self._surveys: dict[int, dict[str, Any]] = {}
        self._overtaken: list[Sensor] = []  # changed while they were being evaluated

    def source(self, name: str) -> Source:
        self._added.append(Source.objects.create(site=self.row.site, name=name))
        return self._added[-1]

    def sensor(self, tag: str, name: str = "", kind: str = UNKNOWN, unit: str = "") -> Sensor:
        """The site's sensor with this tag, as it is, or else a new one that appears with the revision."""
        return self.stage([register.new_sensor(self.row.site, tag, name, kind, unit)])[tag]

    def stage(self, sensors: list[Sensor]) -> dict[str, Sensor]:
        """`sensor` for several at once, given as `new_sensor` makes them."""
        for sensor in sensors:
            sensor.is_staged = True
        return register.add_sensors(self.row.site, sensors)

    def change(self, tag: str, fields: dict[str, Any]) -> None:
        """Alarms are found as if the sensor had these fields, which it gets when the revision is published."""
        self._changes[tag] = fields

    def add(self, source: Source, sensor: Sensor, readings: Readings, unit: str = "") -> None:
        """In any order and any number at a time. Leave `unit` blank unless the source states one."""
        self._writer.add(source, sensor, readings, unit)

    def withdraw(self, source: Source) -> None:
        self._view.hidden.add(source.pk)
        self._cover(source)

    def restore(self, source: Source) -> None:
        self._view.shown.add(source.pk)
        self._cover(source)

    def reevaluate(self, sensor: Sensor) -> None:
        self._spans[sensor.pk] = (EARLIEST, LATEST)
        self._whole.add(sensor.pk)

    def _cover(self, source: Source) -> None:
        spans = source.chunks.values_list("sensor").annotate(Min("first_time"), Max("last_time"))
        for sensor_id, first, last in spans:
            earlier = self._spans.get(sensor_id, (first, last))
            self._spans[sensor_id] = (min(first, earlier[0]), max(last, earlier[1]))

    def _publish(self, progress: Progress) -> None:
        self._writer.finish()
        for source in self._added:
            self.restore(source)
        everyone = Sensor.with_staged.filter(site=self.row.site)
        with transaction.atomic():
            lock(self.row.site)  # or PostgreSQL could deadlock with a feed, which updates them in another order
            everyone.update(fed_from=None)
        sensors = [sensor for sensor in map(self._as_planned, everyone) if sensor.pk in self._spans]
        record(self._evaluate(sensors, progress), self.row)
        with transaction.atomic():
            lock(self.row.site)
            self._reveal()
            now = {sensor.pk: self._make_change(sensor) for sensor in everyone.select_for_update(no_key=True)}
            self._judge_pairs(sensors)
            carry_over(self.row, list(now))
            apart = self._fed_apart([now[sensor.pk] for sensor in sensors])
            for sensor in sensors:
                self._catch_up(sensor, now[sensor.pk], sensor.pk in apart)
            for action in self.on_publish:
                action()

    def _as_planned(self, sensor: Sensor) -> Sensor:
        if sensor.tag not in self._changes:
            return sensor
        planned = register.changed(sensor, self._changes[sensor.tag], self.dating.since, self._now)
        register.pin_unit(sensor, planned, sparing=self._added)  # which changes no value as it is read
        if register.outdates(sensor, planned):
            self.reevaluate(sensor)
        return planned

    def _evaluate(self, sensors: list[Sensor], progress: Progress) -> Iterator[Difference]:
        disagreeing = self._writer.disagreeing()
        for start in range(0, len(sensors), SENSORS_AT_ONCE):
            group = sensors[start : start + SENSORS_AT_ONCE]
            spans, first = self._view.spans(group), min(self._spans[sensor.pk][0] for sensor in group)
            alarms = Alarm.objects.current().filter(sensor__in=group).during(first - 1, LATEST)
            with_alarms = set(alarms.order_by().values_list("sensor", flat=True).distinct())
            view = replace(self._view, known=spans)  # `_catch_up` allows for what feeds write from now on
            for done, sensor in enumerate(group, start):
                progress(done / len(sensors), "Finding alarms")
                yield compare(sensor, *self._spans[sensor.pk], view, is_new=sensor.pk not in with_alarms)
                self._surveys[sensor.pk] = store.survey(sensor, view, spans[sensor.pk])
                for source in self._added:
                    suspect_itself = (sensor.pk, source.pk) in disagreeing
                    self.overlaps.add(sensor, source, self._view, spans[sensor.pk], suspect_itself)

    def _make_change(self, sensor: Sensor) -> Sensor:
        if sensor.tag not in self._changes:
            return sensor
        after = register.changed(sensor, self._changes[sensor.tag], self.dating.since, self._now)
        register.pin_unit(sensor, after, sparing=self._added)  # again, for what feeds wrote meanwhile
        register.save_change(sensor, after, self.row.user or self.dating.by, self.dating.reason or self.row.reason)
        if sensor.last_time is not None and sensor.timeline != after.timeline:
            self.relimited.append(after)
        if sensor.pk not in self._spans and register.outdates(sensor, after):
            self._overtaken.append(after)
        return after

    def _reveal(self) -> None:
        Source.objects.filter(pk__in=self._view.shown).update(state=Source.State.VISIBLE)
        Source.objects.filter(pk__in=self._view.hidden).update(state=Source.State.WITHDRAWN)
        Sensor.with_staged.filter(site=self.row.site, is_staged=True).update(is_staged=False)
        self.row.published_at = timezone.now()
        self.row.save()

    def _judge_pairs(self, sensors: list[Sensor]) -> None:
        if firsts := [self._spans[each.pk][0] for each in sensors if each.kind == "co" or each.pk in self._whole]:
            record(compare_pairs(self.row.site_id, min(firsts), also=self._whole), self.row)

    def _fed_apart(self, sensors: list[Sensor]) -> set[int]:
        """Those that a feed has given only quiet readings, later than the revision's. Neither bears on the other."""
        later = {
            sensor.pk: sensor.fed_from
            for sensor in sensors
            if sensor.fed_from is not None and sensor.fed_from > self._spans[sensor.pk][1]
            if sensor.tag not in self._changes and not sensor.timeline.rules & FALLS.keys()
        }
        alarms = Alarm.objects.current().filter(sensor__in=later).order_by().values_list("sensor", flat=True)
        # Apart, since with an OR, SQLite would read all the alarms that these sensors ever had.
        ended = alarms.filter(cleared_time__gte=min(later.values(), default=0))
        return later.keys() - {*alarms.filter(cleared_time=None), *ended}

    def _catch_up(self, evaluated: Sensor, now: Sensor, is_fed_apart: bool) -> None:
        """Allow for what feeds and engineers did to the sensor while it was being evaluated."""
        survey = self._surveys[now.pk]
        if not register.judged_alike(evaluated, now):
            survey = store.survey(now) | {"history_outdated": True}
            self._overtaken.append(now)
        elif now.pk in self._whole:
            survey["history_outdated"] = False
        if now.fed_from is not None and is_fed_apart and now not in self._overtaken:
            first_time = min(survey["first_time"] or LATEST, now.fed_from)
            survey = {"first_time": first_time, "last_step": now.last_step or survey["last_step"]}
        elif now.fed_from is not None:
            settle_afresh(now, now.fed_from)
            survey |= store.survey(now)
        Sensor.objects.filter(pk=now.pk).update(**survey)


@contextmanager
def revise(site: Site, reason: str, user: User | None = None, progress: Progress | None = None) -> Iterator[Draft]:
    """Publishes on leaving, unless by an exception. Not for use within a transaction.

    `progress` follows the evaluation at the end, and may raise to give up.
    """
    report = progress or (lambda fraction, message: None)
    with site_turn(site, report):
        _discard_drafts(site)  # of a process that was killed
        draft = Draft(Revision.objects.create(site=site, reason=reason, user=user))
        try:
            yield draft
            draft._publish(report)
        except BaseException:
            draft._writer.close()
            _discard_drafts(site)
            raise
    if draft._overtaken:
        reevaluate(site, draft._overtaken, user)


def reevaluate(
    site: Site, sensors: Iterable[Sensor], user: User | None, progress: Progress | None = None, reason: str = ""
) -> None:
    """Judge the sensors' whole history again, each reading by the limits that are dated for its time."""
    with revise(site, f"Re-evaluated: {reason}" if reason else "Re-evaluated", user, progress) as draft:
        for sensor in sensors:
            draft.reevaluate(sensor)


@contextmanager
def site_turn(site: Site, progress: Progress) -> Iterator[None]:
    """One revision of a site at a time. The system frees the lock of a process that dies."""
    turn = FileLock(settings.HOME / "locks" / f"site-{site.pk}.lock")
    while not turn.is_locked:
        try:
            turn.acquire(timeout=1)
        except Timeout:
            progress(0, "Waiting for another import to finish")
    try:
        yield
    finally:
        turn.release()


def _discard_drafts(site: Site) -> None:
    for row in site.revisions.filter(published_at=None):
        row.superseded.update(superseded_by=None)
        while ids := list(row.raised.order_by().values_list("pk", flat=True)[:ROWS_PER_COMMIT]):
            Alarm.objects.filter(pk__in=ids).delete()
        store.discard(site.sources.filter(state=Source.State.STAGED))
        with transaction.atomic():
            lock(site)  # or a feed could adopt a staged sensor just as it is deleted
            Sensor.with_staged.filter(site=site, is_staged=True).delete()
            row.delete()
