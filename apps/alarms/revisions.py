"""All-or-nothing changes to a site's history: imports, withdrawals and re-evaluations.

Chunks, new sensors and alarms are written unseen, in short commits, and one more short commit publishes them.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone
from filelock import FileLock, Timeout

from apps.alarms.answers import carry_over
from apps.alarms.evaluation import ROWS_PER_COMMIT, compare, record
from apps.alarms.ingest import lock, settle
from apps.alarms.models import Alarm, Revision
from apps.sensors import store
from apps.sensors.kinds import UNKNOWN
from apps.sensors.models import Sensor, Source
from apps.sensors.readings import EARLIEST, LATEST, Readings
from apps.sensors.register import BEARING_ON_ALARMS, new_sensor
from apps.sensors.store.overlaps import Overlaps
from apps.sites.models import Site

Progress = Callable[[float, str], None]


class Draft:
    def __init__(self, row: Revision) -> None:
        self.row = row
        self.overlaps = Overlaps()  # known once it is published
        self.on_publish: list[Callable[[], None]] = []  # run within the publishing commit
        self._view = store.View()
        self._writer = store.Writer()
        self._added: list[Source] = []
        self._spans: dict[int, tuple[int, int]] = {}  # by sensor: the first and last time to evaluate
        self._whole: set[int] = set()
        self._overtaken: list[Sensor] = []  # made stricter while they were being evaluated

    def source(self, name: str) -> Source:
        self._added.append(Source.objects.create(site=self.row.site, name=name))
        return self._added[-1]

    def sensor(self, tag: str, name: str = "", kind: str = UNKNOWN, unit: str = "") -> Sensor:
        """The site's sensor with this tag, as it is, or else a new one that appears with the revision."""
        sensor = Sensor.with_staged.filter(site=self.row.site, tag=tag).first()
        if sensor is None:
            sensor = new_sensor(self.row.site, tag, name, kind, unit)
            sensor.is_staged = True
            sensor.save()
        return sensor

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
        everyone.update(fed_from=None)
        sensors = [sensor for sensor in everyone if sensor.pk in self._spans]
        surveys = {}
        for done, sensor in enumerate(sensors):
            progress(done / len(sensors), "Finding alarms")
            record(compare(sensor, *self._spans[sensor.pk], self._view), self.row, is_historical=True)
            surveys[sensor.pk] = store.survey(sensor, self._view)
            for source in self._added:
                self.overlaps.add(sensor, source, self._view, self._writer.may_disagree(source, sensor))
        with transaction.atomic():
            lock(self.row.site)
            self._reveal()
            now = everyone.in_bulk()
            for sensor in sensors:
                self._catch_up(sensor, now[sensor.pk], surveys[sensor.pk])
            for action in self.on_publish:
                action()

    def _reveal(self) -> None:
        Source.objects.filter(pk__in=self._view.shown).update(state=Source.State.VISIBLE)
        Source.objects.filter(pk__in=self._view.hidden).update(state=Source.State.WITHDRAWN)
        Sensor.with_staged.filter(site=self.row.site, is_staged=True).update(is_staged=False)
        self.row.published_at = timezone.now()
        self.row.save()
        carry_over(self.row, self._spans)

    def _catch_up(self, evaluated: Sensor, now: Sensor, survey: dict[str, object]) -> None:
        """Allow for what feeds and engineers did to the sensor while it was being evaluated."""
        if any(getattr(evaluated, name) != getattr(now, name) for name in BEARING_ON_ALARMS):
            survey = store.survey(now) | {"history_outdated": True}
            if now.unit != evaluated.unit or now.limits.catches_more_than(evaluated.limits):
                self._overtaken.append(now)
        elif now.pk in self._whole:
            survey["history_outdated"] = False
        if now.fed_from is not None:
            settle(now, now.fed_from, LATEST)
            survey |= store.survey(now)
        Sensor.objects.filter(pk=now.pk).update(**survey)


@contextmanager
def revise(site: Site, reason: str, user: User | None = None, progress: Progress | None = None) -> Iterator[Draft]:
    """Publishes on leaving, unless by an exception. Not for use within a transaction.

    `progress` follows the evaluation at the end, and may raise to give up.
    """
    report = progress or (lambda fraction, message: None)
    with _turn(site, report):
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


def reevaluate(site: Site, sensors: Iterable[Sensor], user: User | None, progress: Progress | None = None) -> None:
    """Judge the sensors' whole history by their present limits."""
    with revise(site, "Re-evaluated with the present limits", user, progress) as draft:
        for sensor in sensors:
            draft.reevaluate(sensor)


@contextmanager
def _turn(site: Site, progress: Progress) -> Iterator[None]:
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
