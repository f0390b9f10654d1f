"""The same readings give the same alarms, however they arrive."""

import itertools
import math

from hypothesis import given, settings
from hypothesis import strategies as st

from apps.alarms.evaluation import FACTS
from apps.alarms.ingest import ingest
from apps.alarms.models import Alarm
from apps.alarms.revisions import revise
from apps.sensors.readings import Quality, Readings
from tests.history import MINUTE, START, add_sensor, upload

tags = (f"T{number}" for number in itertools.count())
reading = st.tuples(
    st.integers(0, 14).map(lambda minute: START + 3 * minute * MINUTE),
    st.sampled_from([0.1, 0.75, 0.8, 0.95, 1.0, 1.7, math.nan]),
    st.sampled_from([Quality.GOOD] * 6 + list(Quality)),
)
batches = st.lists(st.tuples(st.lists(reading, min_size=1, max_size=8), st.booleans()), min_size=1, max_size=5)


def as_readings(rows):
    return Readings.of(*zip(*rows, strict=True))


def register(sensor):
    return sorted(Alarm.objects.current().filter(sensor=sensor).values_list(*FACTS[1:]), key=str)


def deliver(sensor, batches):
    for rows, is_live in batches:
        if is_live:
            ingest(sensor.site, {sensor.tag: as_readings(rows)})
        else:
            upload(sensor, as_readings(rows))


def in_one_upload(site, batches):
    sensor = add_sensor(site, next(tags))
    upload(sensor, as_readings([row for rows, _ in batches for row in rows]))
    return register(sensor)


@given(batches)
def test_batches_in_any_order_match_one_upload(site, batches):
    sensor = add_sensor(site, next(tags))
    deliver(sensor, batches)
    assert register(sensor) == in_one_upload(site, batches)


@settings(max_examples=30)
@given(batches, st.lists(reading, min_size=1, max_size=8))
def test_a_withdrawal_leaves_the_alarms_of_the_rest(site, batches, wrong):
    sensor = add_sensor(site, next(tags))
    source = upload(sensor, as_readings(wrong))
    deliver(sensor, batches)
    with revise(site, "Withdrawn") as draft:
        draft.withdraw(source)
    assert register(sensor) == in_one_upload(site, batches)


@settings(max_examples=30)
@given(batches, st.lists(reading, min_size=1, max_size=8), st.lists(reading, min_size=1, max_size=4))
def test_a_feed_that_writes_just_before_an_import_is_published(site, batches, imported, fed):
    sensor = add_sensor(site, next(tags))
    last = add_sensor(site, f"{sensor.tag} is evaluated before this")
    deliver(sensor, batches)

    def feed_meanwhile(fraction, message):
        if fraction:
            ingest(site, {sensor.tag: as_readings(fed)})

    with revise(site, "Import", progress=feed_meanwhile) as draft:
        draft.add(draft.source("file"), sensor, as_readings(imported))
        draft.reevaluate(last)
    assert register(sensor) == in_one_upload(site, [*batches, (imported, False), (fed, True)])


@settings(max_examples=20)
@given(batches)
def test_every_measured_exceedance_lies_within_an_alarm(site, batches):
    sensor = add_sensor(site, next(tags))
    deliver(sensor, batches)
    alarms = [row for row in register(sensor) if row[:2] == ("alarm", "measured")]
    for time, value, quality in (row for rows, _ in batches for row in rows):
        if quality == Quality.OVER_RANGE or (value >= 1 and quality <= Quality.UNCERTAIN):
            assert any(start <= time <= end for _, _, start, end, *_ in alarms)
