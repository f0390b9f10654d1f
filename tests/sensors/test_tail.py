"""Live readings read the same in the tail, in small chunks and in merged ones."""

import numpy as np
import pytest

from apps.alarms.ingest import ingest
from apps.sensors import store
from apps.sensors.models import Chunk, Tail
from apps.sensors.register import change_sensor
from apps.sensors.store import live
from tests.history import MINUTE, START, add_sensor, each_minute


@pytest.fixture
def sensors(site, monkeypatch):
    monkeypatch.setattr(live, "FEW_SENSORS", 1)
    return [add_sensor(site, tag) for tag in ("T1", "T2")]


def feed(site, minutes):
    for minute in minutes:
        ingest(site, {"T1": each_minute([minute / 100], first=minute), "T2": each_minute([0.5], first=minute)})


def views(site):
    sensors, period = list(site.sensors.all()), (START + MINUTE, START + 9 * MINUTE)
    summary = store.summarise(sensors[0], *period)
    standing = sum(int((part.until - part.since).sum()) for part in store.spells(sensors[0], *period))
    each = [readings.values.tolist() for readings in store.read_each(sensors, *period)]
    return each, summary.readings.values.tolist(), summary.holds.tolist(), standing, store.survey(sensors[0])


def test_every_way_of_reading_sees_the_tail_and_tidying_changes_nothing(site, sensors, monkeypatch):
    monkeypatch.setattr(live, "MOST_SMALL_CHUNKS", 1)
    feed(site, range(5))
    store.tidy()
    feed(site, range(4, 10))
    before = views(site)
    assert (before[0], before[3]) == ([(np.arange(1, 9) / 100).tolist(), [0.5] * 8], 8 * MINUTE)
    assert (Tail.objects.count(), Chunk.objects.count()) == (6, 2)
    store.tidy()
    assert (views(site), Tail.objects.count(), list(Chunk.objects.values_list("count", flat=True))) == (
        before,
        0,
        [10, 10],
    )


def test_a_read_loses_nothing_to_a_fold_between_its_queries(site, sensors, monkeypatch):
    feed(site, range(3))
    fetch = store.reading.fetch_readable
    monkeypatch.setattr(store.reading, "fetch_readable", lambda *query: store.fold(site.pk) or fetch(*query))
    assert store.read(sensors[0]).values.tolist() == [0, 0.01, 0.02]


def test_the_tail_stays_short_with_nobody_to_tidy_it(site, sensors, monkeypatch):
    monkeypatch.setattr(live, "MOST_TAIL_ROWS", 3)
    feed(site, range(6))
    assert (Tail.objects.count(), len(store.read(sensors[1]))) == (2, 6)


def test_readings_in_the_tail_keep_their_unit_when_the_sensors_changes(site, sensors):
    feed(site, [0])
    change_sensor(sensors[1], None, unit="ppm")
    assert store.read(sensors[1]).values.tolist() == [5000]
