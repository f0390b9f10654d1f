import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.alarms.ingest import ingest
from apps.alarms.revisions import revise
from apps.sensors import store
from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import Quality, Readings
from apps.sensors.store import codec, live, writing
from minesafety.refusal import Refusal
from tests.history import MINUTE, START, add_sensor, each_minute, upload


def random_readings(seed, count):
    random = np.random.default_rng(seed)
    times = START + np.cumsum(random.choice([1, 1000, 1000, 1000, 90_000], count))
    values = np.where(random.random(count) < 0.02, math.nan, random.normal(size=count))
    return Readings.of(times, values, random.choice([0] * 20 + list(Quality), count))


def assert_same(got, wanted):
    for name in ("times", "values", "qualities"):
        np.testing.assert_array_equal(getattr(got, name), getattr(wanted, name), strict=True)


@given(st.integers(0, 999), st.integers(1, 600))
def test_a_chunk_gives_back_exactly_what_went_in(seed, count):
    readings = random_readings(seed, count)
    chunk = codec.encode(readings, "", 1, 1)
    assert_same(codec.decode(chunk.outline, chunk.parquet), readings)


@given(st.integers(0, 2999), st.sampled_from(Quality), st.sampled_from([0.2, math.nan]))
def test_a_chunk_keeps_the_quality_of_one_reading_among_good_ones(row, quality, value):
    readings = each_minute([0.2] * 3000)
    readings.qualities[row], readings.values[row] = quality, value
    chunk = codec.encode(readings, "", 1, 1)
    assert_same(codec.decode(chunk.outline, chunk.parquet), readings)


@given(st.integers(0, 999), st.integers(1, 3000), st.integers(1, 200), st.integers(0, 4))
def test_no_outline_loses_an_extreme_even_when_thinned_again(seed, count, buckets, coarser):
    readings = random_readings(seed, count)
    width = bucket_width(int(readings.times[-1] - readings.times[0]), buckets)
    thinned = outline(outline(readings, width), width << coarser)

    def extremes(some):
        found = {}
        for time, value, quality in zip(some.times, some.values, some.qualities, strict=True):
            found.setdefault((time // (width << coarser), quality, np.isnan(value)), []).append(np.nan_to_num(value))
        return {key: (min(values), max(values)) for key, values in found.items()}

    assert extremes(thinned) == extremes(readings)


def test_a_one_sample_spike_is_drawn_at_every_zoom(site):
    sensor, values = add_sensor(site), np.random.default_rng(0).integers(10, 30, 1_000_000) / 100
    values[654_321] = 0.77
    upload(sensor, Readings.of(START + 1000 * np.arange(len(values)), values))
    spike = START + 654_321_000
    for reach in (10**3, 10**6, 10**8, 10**9, 10**11):
        drawn = store.summarise(sensor, spike - reach, spike + reach // 7 + 1).readings
        assert drawn.times[drawn.values.argmax()] == spike
        assert len(drawn) < 3100


def test_a_shuffled_file_is_stored_in_order_of_time(site, monkeypatch):
    monkeypatch.setattr(writing, "FULL", 500)
    sensor, readings = add_sensor(site, kind="other", warning=None, alarm=None), random_readings(1, 30_000)
    with revise(site, "Import") as draft:
        source = draft.source("file")
        for rows in np.array_split(np.random.default_rng(0).permutation(len(readings)), 40):
            draft.add(source, sensor, readings[rows])
    assert_same(store.read(sensor), readings)
    edges = np.ravel(sensor.chunks.order_by("first_time").values_list("first_time", "last_time"))
    assert (np.diff(edges) > 0).all()


def test_overlapping_files_read_as_one(site):
    sensor, readings = add_sensor(site, kind="other", warning=None, alarm=None), random_readings(2, 250_000)
    upload(sensor, readings[70_000:])
    upload(sensor, readings[:190_000])
    assert_same(store.read(sensor), readings)
    assert_same(store.read(sensor, readings.times[5], readings.times[200_000]), readings[5:200_000])
    assert (sensor.first_time, sensor.last_time) == (readings.times[0], readings.times[-1])


def test_a_live_tail_is_folded_without_loss(site):
    sensor, readings = add_sensor(site), each_minute(np.arange(400) / 1000)
    for first in range(0, 400, 5):
        ingest(site, {"T1": readings[first : first + 5]})
    sensor.refresh_from_db()
    assert_same(store.read(sensor), readings)
    assert sensor.chunks.count() <= live.MOST_SMALL_CHUNKS
    assert (sensor.last_value, sensor.last_step) == (0.399, MINUTE)


def test_a_unit_that_does_not_convert_is_refused(site):
    with pytest.raises(Refusal, match="m/s cannot be converted to %"):
        upload(add_sensor(site), each_minute([1]), "m/s")
