"""Alerts for sensors that are silent, faulty, over range or left calibrating. None of them touches an exceedance."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F
from django.urls import reverse

from apps.alarms.alerts import clear_alert, open_keys, raise_alert
from apps.alarms.calibration_mode import USUAL_MINUTES
from apps.alarms.models import Alarm, Basis
from apps.feeds.models import SensorGroup
from apps.sensors import store
from apps.sensors.kinds import UNKNOWN
from apps.sensors.models import Sensor
from apps.sensors.readings import CLOCK_ERROR, Quality
from apps.sites.locks import lock
from apps.sites.models import Site
from minesafety.epoch import MINUTE

MOST_APART = 10  # more that fail together share one alert; above this number ISA-18.2 speaks of a flood
WELL_FOR = 30_000  # ms, before a fault counts as over, so that a flickering sensor makes one alert


@dataclass(frozen=True)
class Failure:
    kind: str
    level: str
    words: str
    meaning: str

    def key(self, sensor: Sensor) -> str:
        return f"{self.kind}:{sensor.pk}"

    def raise_for(self, site: Site, sensor: Sensor, now: int) -> None:
        # A mistyped tag that came once should not sound a horn. Over range may be gas, whatever the sensor.
        level = "advisory" if sensor.kind == UNKNOWN and self is not OVER_RANGE else self.level
        key, title, url = self.key(sensor), f"{sensor} is {self.words}", reverse("sensor", args=[site.slug, sensor.pk])
        raise_alert(
            site, key, title, kind=self.kind, level=level, time=now, sensor=sensor, url=url, detail=self.meaning
        )


SILENT = Failure(
    "silent", "warning", "silent", "No reading has come when it should. Nothing is known of the air there."
)
FAULTY = Failure("faulty", "warning", "faulty", "It reports a fault, or no value. Nothing is known of the air there.")
OVER_RANGE = Failure("over_range", "alarm", "over range", "The true value is at least the sensor's full scale.")
LEFT_CALIBRATING = Failure(
    "rule",
    "alarm",
    "over a limit in a long calibration",
    f"Its feed has called such readings calibration for over {USUAL_MINUTES} minutes. They may be real gas.",
)


def check_qualities(site: Site, sensors: list[Sensor], now: int) -> None:
    """Only good readings end a fault or an over-range: neither silence nor calibration does."""
    keys = open_keys(site, FAULTY.kind, OVER_RANGE.kind)
    doubtful = {one for one in sensors if one.last_value is None or (one.last_quality or 0) > Quality.UNCERTAIN}
    over = {sensor for sensor in doubtful if sensor.last_quality == Quality.OVER_RANGE}
    faulty = {sensor for sensor in doubtful - over if sensor.last_quality != Quality.CALIBRATION}
    for failure, quality, due in ((OVER_RANGE, Quality.OVER_RANGE, over), (FAULTY, Quality.BAD, faulty)):
        flag = f"was_{failure.kind}"  # set with the reading, so that one which is over by now is not missed
        passing = {sensor for sensor in sensors if getattr(sensor, flag)}
        mending = [sensor for sensor in sensors if sensor not in doubtful and failure.key(sensor) in keys]
        recent = zip(mending, store.read_each(mending, now - WELL_FOR, now + CLOCK_ERROR), strict=True)
        flickering = {sensor for sensor, readings in recent if quality in readings.qualities}
        keep_alerts(site, failure, due | passing, doubtful | flickering, now)
        _take_down(site, flag, passing)
    keep_alerts(site, LEFT_CALIBRATING, _left_calibrating(site, doubtful), doubtful, now)


def _left_calibrating(site: Site, sensors: set[Sensor]) -> set[Sensor]:
    """Calibration mode ends by the clock, but the monitoring system's own flag could keep gas quiet for ever."""
    flagged = {one for one in sensors if one.last_quality == Quality.CALIBRATION}
    if not (flagged := {one for one in flagged if not one.is_calibrating(one.last_time or 0)}):
        return set()
    quiet = Alarm.objects.current().open().filter(site=site, basis=Basis.CALIBRATION).order_by()
    lasting = quiet.filter(end_time__gt=F("start_time") + USUAL_MINUTES * MINUTE)
    return _among(flagged, lasting.values_list("sensor", flat=True))


def _take_down(site: Site, flag: str, sensors: set[Sensor]) -> None:
    """Once they have their alerts, which also cover any such reading that has come since they were read."""
    if sensors:
        with transaction.atomic():
            lock(site)  # or PostgreSQL could deadlock with a feed
            Sensor.objects.filter(pk__in=[sensor.pk for sensor in sensors]).update(**{flag: False})


def keep_alerts(
    site: Site, failure: Failure, due: set[Sensor], lasting: set[Sensor], now: int, near: Collection[Sensor] = ()
) -> None:
    """Those `due` get an alert, and those `lasting` keep theirs. Those `near` to failing may join a group."""
    keys = {key for key in open_keys(site, failure.kind) if key.startswith(f"{failure.kind}:")}
    unnamed = {sensor for sensor in (*due, *lasting, *near) if failure.key(sensor) not in keys}
    for group in SensorGroup.objects.filter(site=site, kind=failure.kind):
        members = _among(unnamed, group.sensors)
        if len(members) > MOST_APART or (members and not members & due):
            _keep_group(site, failure, group, members, now)
            unnamed -= members
        else:  # the last few are named
            clear_alert(site, group.key, now)
            group.delete()
    together = unnamed & {*due, *near}
    # What may be gas is never grouped, since a group can be shelved.
    if unnamed & due and len(together) > MOST_APART and failure not in (OVER_RANGE, LEFT_CALIBRATING):
        with transaction.atomic():
            _keep_group(site, failure, SensorGroup(site=site, kind=failure.kind), together, now)
    else:
        for sensor in unnamed & due:
            failure.raise_for(site, sensor, now)
    for key in keys - {failure.key(sensor) for sensor in due | lasting}:
        clear_alert(site, key, now)


def _among(sensors: set[Sensor], ids: Iterable[int]) -> set[Sensor]:
    wanted = set(ids)
    return {sensor for sensor in sensors if sensor.pk in wanted}


def _keep_group(site: Site, failure: Failure, group: SensorGroup, members: set[Sensor], now: int) -> None:
    if (ids := sorted(sensor.pk for sensor in members)) != group.sensors:
        group.sensors = ids
        group.save()
    tags = sorted(sensor.tag for sensor in members)
    detail = f"{', '.join(tags[:30])}{' and others' if len(tags) > 30 else ''}. Look for a substation or a cable."
    title, url = f"{len(tags):,} sensors are {failure.words}", reverse("feeds", args=[site.slug])
    raise_alert(site, group.key, title, kind=failure.kind, level="alarm", time=now, url=url, detail=detail)
