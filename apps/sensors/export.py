"""Stored readings as CSV, in order of time and then of tag."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.sensors import clock, store
from apps.sensors.models import Sensor
from apps.sensors.readings import Quality, Readings
from apps.sites.models import Site
from minesafety.tables import csv_text

READINGS_AT_ONCE = 2_000_000


def readings_csv(site: Site, sensors: Sequence[Sensor], start: int, end: int) -> Iterator[str]:
    yield "time,sensor,value,quality\n"
    sensors = sorted(sensors, key=lambda sensor: sensor.tag)
    tags = pa.array([csv_text([[sensor.tag]])[:-1] for sensor in sensors], pa.string())
    for window in store.windows(sensors, start, end, READINGS_AT_ONCE):
        parts = list(store.read_each(sensors, *window))
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        readings = Readings.join(parts)
        order = np.argsort(readings.times, kind="stable")
        for first in range(0, len(order), 200_000):
            rows = order[first : first + 200_000]
            yield _lines(site, readings[rows], tags.take(owners[rows]))


def _lines(site: Site, readings: Readings, tags: pa.Array) -> str:
    # Times and values repeat, so each is turned into text once.
    times, values = pa.array(readings.times).dictionary_encode(), pa.array(readings.values).dictionary_encode()
    numbers = ["" if np.isnan(value) else repr(value) for value in values.dictionary.to_pylist()]
    lines = pc.binary_join_element_wise(
        pa.array(clock.iso(times.dictionary.to_numpy(), site.zone)).take(times.indices),
        tags,
        pa.array(numbers).take(values.indices),
        pa.array([f"{quality.word}\n" for quality in Quality]).take(readings.qualities),
        ",",
    )
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_py()
