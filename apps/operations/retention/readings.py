"""Old readings. Each commit cuts a sensor where no alarm is in force, so any of them may be the last."""

from collections.abc import Callable, Generator
from functools import partial

from django.db import transaction
from django.db.models import Min

from apps.alarms.models import Alarm
from apps.alarms.revisions import Progress, site_turn
from apps.alarms.series import series_of
from apps.equipment.models import Channel
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.store import pruning
from apps.sites.locks import lock
from apps.sites.models import Site
from minesafety.epoch import DAY

ON_A_MACHINE = "on a machine, whose health is judged against its own past"
OUTDATED = "its history has yet to be judged by its new limits"


def spared(site: Site) -> dict[str, str]:
    """By tag: why a sensor loses nothing."""
    channels = Channel.objects.filter(machine__site=site, machine__is_retired=False)
    outdated = site.sensors.filter(history_outdated=True).values_list("tag", flat=True)
    return dict.fromkeys(outdated, OUTDATED) | dict.fromkeys(
        channels.values_list("sensor__tag", flat=True), ON_A_MACHINE
    )


def size(site: Site, before: int) -> tuple[int, int]:
    return pruning.size_before(_prunable(site), before, kept=DAY)


def commits(site: Site, before: int, progress: Progress) -> Generator[Callable[[], int], None, None]:
    with site_turn(site, progress):  # an import judges by the readings that were there when it began
        store.fold(site.pk)
        sensors = _prunable(site)
        for done, sensor in enumerate(sensors):
            for time in pruning.steps_to(sensor, before):
                progress(done / len(sensors), f"Deleting old readings of {sensor.tag}")
                yield partial(_cut, site, sensor.pk, time)


def _prunable(site: Site) -> list[Sensor]:
    kept = spared(site)
    return [sensor for sensor in site.sensors.all() if sensor.tag not in kept]


def _cut(site: Site, pk: int, time: int) -> int:
    while True:
        with transaction.atomic():
            lock(site)
            sensor = Sensor.objects.get(pk=pk)
            gone = 0 if sensor.history_outdated else pruning.delete_before(sensor, safe_cut(sensor, time))
        if gone is not None:
            return gone


def safe_cut(sensor: Sensor, time: int) -> int:
    """The latest time up to this one from which the readings alone give the same alarms.

    A sensor also keeps its last day, by which its silence is judged.
    """
    alarms = Alarm.objects.current().filter(sensor=sensor)
    window = max((series.window for series in series_of(sensor)), default=0)  # that a barometer's fall looks back
    cut = time if sensor.last_time is None else min(time, sensor.last_time - DAY)
    while True:
        earlier = [start for start, end in sensor.calibration_spans or () if start < cut <= end]
        if (start := alarms.during(cut - 1, cut + window).aggregate(start=Min("start_time"))["start"]) is not None:
            earlier.append(start - window)
        if not earlier:
            return cut
        cut = min(earlier)
